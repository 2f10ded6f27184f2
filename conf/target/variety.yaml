# The grape variety.
_target_: sommelier.wine.targets.Variety
column: variety
merge_synonyms: false # Shiraz with Syrah, Pinot Grigio with Pinot Gris
rename: {} # new names for classes, as in {refunds: billing}; several may get one
mask_terms: [] # more words to mask
mask_patterns: [] # more regular expressions to mask

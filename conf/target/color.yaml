# Red, white or rosé, from the variety.
_target_: sommelier.wine.targets.Color
column: variety
rename: {} # new names for classes, as in {refunds: billing}; several may get one
mask_terms: [] # more words to mask
mask_patterns: [] # more regular expressions to mask

# The country of origin.
_target_: sommelier.wine.targets.Country
column: country
rename: {} # new names for classes, as in {refunds: billing}; several may get one
mask_terms: [] # more words to mask
mask_patterns: [] # more regular expressions to mask

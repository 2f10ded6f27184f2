# The country of origin.
_target_: sommelier.wine.targets.Country
column: country
mask_terms: [] # more words to mask
mask_patterns: [] # more regular expressions to mask

# A column of your own, as a number.
_target_: sommelier.data.targets.Quantity
column: null # by default data.label
mask_terms: [] # more words to mask
mask_patterns: [] # more regular expressions to mask

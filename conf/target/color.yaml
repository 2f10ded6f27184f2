# Red, white or rosé, from the variety.
_target_: sommelier.wine.targets.Color
column: variety
mask_terms: [] # more words to mask
mask_patterns: [] # more regular expressions to mask

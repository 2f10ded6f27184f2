# The review's points, as a number.
_target_: sommelier.wine.targets.Points
column: points
mask_terms: [] # more words to mask
mask_patterns: [] # more regular expressions to mask

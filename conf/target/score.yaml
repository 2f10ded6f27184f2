# Bands of the review's points, from acceptable to classic.
_target_: sommelier.wine.targets.Score
column: points
cuts: [80, 83, 87, 90, 94, 98] # the lowest value of each band but the first
names: [unacceptable, acceptable, good, very good, excellent, superb, classic]
rename: {} # new names for classes, as in {refunds: billing}; several may get one
mask_terms: [] # more words to mask
mask_patterns: [] # more regular expressions to mask

# Bands of a number of your own: set target.cuts.
_target_: sommelier.data.targets.Bands
column: null # by default data.label
cuts: null # the lowest value of each band but the first
names: null
rename: {} # new names for classes, as in {refunds: billing}; several may get one
mask_terms: [] # more words to mask
mask_patterns: [] # more regular expressions to mask

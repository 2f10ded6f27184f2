# Bands of the price in dollars.
_target_: sommelier.wine.targets.Price
column: price
cuts: [15, 30, 60] # the lowest value of each band but the first
names: null
rename: {} # new names for classes, as in {refunds: billing}; several may get one
mask_terms: [] # more words to mask
mask_patterns: [] # more regular expressions to mask

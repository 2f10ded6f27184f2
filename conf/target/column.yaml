# The column data.label, as classes, sets of labels or a number.
_target_: sommelier.data.targets.LabelColumn
classes: null # [a,b] or {a: its description}, for classes that may have no labelled row yet
order: null # the labels from low to high, if they have an order
separator: null # between the labels of one row, as in 4,27
keep_empty: null # among sets, whether an empty list is an answer, or else unlabelled
as_classes: false # take each cell for a class, even if it looks like a number or a list
mask_labels: false # mask every label name in every text
rename: {} # new names for classes, as in {refunds: billing}; several may get one
mask_terms: [] # more words to mask
mask_patterns: [] # more regular expressions to mask

# The column data.label, as classes, sets of labels or a number.
_target_: sommelier.data.targets.LabelColumn
order: null # the labels from low to high, if they have an order
separator: null # between the labels of one row, as in 4,27
as_classes: false # take even many different numbers for classes
mask_labels: false # mask every label name in every text
mask_terms: [] # more words to mask
mask_patterns: [] # more regular expressions to mask

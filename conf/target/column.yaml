# The column data.label, as it stands.
_target_: sommelier.data.targets.LabelColumn
order: null # the labels from low to high, if they have an order
mask_labels: false # mask every label name in every text
mask_terms: [] # more words to mask
mask_patterns: [] # more regular expressions to mask

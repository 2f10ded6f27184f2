# Every combination in model.search.
_target_: sommelier.learners.search.GridSearch
folds: 3
sample: null # search on this many training rows; the final fit uses them all
metric: f1_macro # or accuracy

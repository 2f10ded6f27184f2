# Random draws from model.search.
_target_: sommelier.learners.search.RandomSearch
trials: 20
folds: 3
sample: null # search on this many training rows; the final fit uses them all
metric: f1_macro # or accuracy

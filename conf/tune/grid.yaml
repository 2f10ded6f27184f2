# Every combination in model.search.
_target_: sommelier.learners.search.GridSearch
folds: 3
sample: null # search on this many training rows; the final fit uses them all
metric: null # what ranks the runs; or another, such as accuracy or rmse

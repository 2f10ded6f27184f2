# Random draws from model.search.
_target_: sommelier.learners.search.RandomSearch
trials: 20
folds: 3
sample: null # search on this many training rows; the final fit uses them all
metric: null # what ranks the runs; or another, such as accuracy or rmse

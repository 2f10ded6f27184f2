# Draws from model.search that learn from the earlier ones, by Optuna.
_target_: sommelier.learners.search.BayesSearch
trials: 20
folds: 3
sample: null # search on this many training rows; the final fit uses them all
metric: null # what ranks the runs; or another, such as accuracy or rmse

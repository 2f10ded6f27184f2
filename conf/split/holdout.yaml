# 80% to train and 20% to test, stratified.
_target_: sommelier.data.splits.Holdout
seed: 0 # picks the rows
test: 0.2
validation: 0 # the share of the training rows set aside for choosing between runs
score_test: true # false keeps the test rows sealed
drop_twins: false # with duplicates kept, twins of training rows leave the scored rows
train_rows: null # train on fewer rows; the test rows stay the same
per_class: null # train on this many rows of each class
min_class_rows: 1 # smaller classes are dropped and counted

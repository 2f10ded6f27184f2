# Stratified folds, scored pooled; the saved model trains on all rows.
_target_: sommelier.data.splits.CrossValidation
seed: 0 # picks the rows
folds: 5
train_rows: null # train on fewer rows; the test rows stay the same
per_class: null # train on this many rows of each class
min_class_rows: 1 # smaller classes are dropped and counted

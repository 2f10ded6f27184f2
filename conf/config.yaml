# `data` comes last so that an option of it can switch the other groups' defaults.
defaults:
  - _self_
  - filter: popular
  - target: score
  - split: holdout
  - text: words
  - features: bow
  - model: svm
  - tune: none
  - data: auto

seed: 0 # seeds features and model, never the rows
rerun: false # run even if this config has already finished
name: null # the run's name; by default made from its choices
note: null

rules:
  drop_duplicates: true # no text, nor an edited copy of it, on both sides
  mask_label: true # the text does not state its label
  fit_on_train: true # features are fitted on training rows only
  check_columns: true # no column among the features gives the label away

blocks:
  scale: true # in a list of features, give every block the same spread
  weights: {} # then multiply a block, as in blocks.weights.length=0.3

tracking:
  uri: null # MLFLOW_TRACKING_URI, else ./mlflow.db
  experiment: null # MLFLOW_EXPERIMENT_NAME, else one per task

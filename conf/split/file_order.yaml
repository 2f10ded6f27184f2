# The first 80% of each variety trains.
defaults:
  - holdout
  - _self_

_target_: sommelier.data.splits.FileOrder
within: null # a column; by default the variety, or data.label

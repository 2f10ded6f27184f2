# The latest 20% are tested: set split.column.
defaults:
  - holdout
  - _self_

_target_: sommelier.data.splits.Time
column: null # of dates, or of numbers such as years

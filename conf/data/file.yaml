# @package _global_
# Any labelled table: set data.path and data.label.
defaults:
  - override /filter: none
  - override /target: column
  - override /model: auto

data:
  _target_: sommelier.data.sources.LabelledFile
  path: null # a file, a folder or a glob
  text: text # a column, or a list of columns to join; failing "text", the free text
  label: label # a column, or a list of 0/1 columns
  header: true # if false, columns go by position from 0
  test_path: null # a fixed test set
  validation_path: null # a fixed validation set
  group: null # a column whose values each stay on one side of the split
  keep: [] # columns, such as an id, to store with the predictions
  encoding: null
  delimiter: null
  decimal: null
  sheet: null
  day_first: null

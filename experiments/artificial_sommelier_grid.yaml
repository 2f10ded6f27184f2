# @package _global_
# The same protocol, LEAKS INCLUDED, with its 660-fit grid search.
defaults:
  - artificial_sommelier
  - override /tune: grid

tune:
  folds: 3
  sample: 5000
  metric: accuracy

model:
  search:
    C: [1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25, 27, 29, 31, 33, 35, 37, 39]
    gamma: [0, 0.02, 0.04, 0.06, 0.08, 0.1, 0.12, 0.14, 0.16, 0.18, 0.2]

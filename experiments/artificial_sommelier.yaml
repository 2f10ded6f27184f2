# @package _global_
# Moons and Janssen Groesbeek's published protocol, LEAKS INCLUDED.
defaults:
  - override /text: content_words
  - override /split: file_order
  - override /model: svm

rules:
  drop_duplicates: false
  mask_label: false
  fit_on_train: false

blocks:
  scale: false

features:
  bow:
    split_words: true
  lda:
    passes: 1
    iterations: 50
    alpha: 0.01
    eta: 0.01
    min_df: 1
    min_share: 0.01
  w2v:
    min_tagged: 3
  glove:
    min_tagged: 3

model:
  C: 5.0
  gamma: 0.02
  class_weight: null
  break_ties: false

# The most accurate leak-free setting found for the score bands; no download.
# @package _global_
defaults:
  - override /target: score
  - override /features: [tfidf, chars, w2v, length]
  - override /model: ordinal

features:
  tfidf:
    min_df: 5
  chars:
    min_df: 5
  w2v:
    output: mean

blocks:
  weights: {w2v: 0.7, length: 0.2}

model:
  folds: 8

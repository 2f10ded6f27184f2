# The most accurate leak-free setting found for the varieties; no download.
# @package _global_
defaults:
  - override /target: variety
  - override /features: [tfidf, chars, length]
  - override /model: mlp

features:
  tfidf:
    min_df: 5
  chars:
    min_df: 5

blocks:
  weights: {length: 0.1}

model:
  networks: 6
  dropout: 0.65
  learning_rate: 1.5

# @package _global_
# The study's question without its leaks: seven feature sets under one SVM.
defaults:
  - override /model: svm

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      features: bow,lda,w2v,glove,[bow,lda],[bow,lda,w2v],[bow,lda,glove]

# @package _global_
# The Naive Bayes post on varieties at konradmiz.github.io.
defaults:
  - override /filter: verbose
  - override /target: variety
  - override /model: word_share_nb

rules:
  drop_duplicates: false # the post drops identical rows, then twins of training rows

filter:
  drop_identical_rows: true

split:
  test: 0.25
  validation: 0.0666667 # 5% of all rows
  drop_twins: true

target:
  mask_terms: [barolo, barbaresco, cab, sauv, chablis, grüner, gewürz, pinot, noir, sb, blanc, zin]

text:
  stop_words: english

features:
  bow:
    min_df: 1

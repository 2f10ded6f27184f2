# Word2Vec vectors learnt from the training texts, as word clusters or their mean
w2v:
  _target_: sommelier.features.w2v.Word2Vec
  output: clusters  # 0 or 1 for each k-means cluster of words; or mean, the mean vector
  clusters: 100
  dimensions: 200
  window: 8  # words on each side
  epochs: 5
  min_count: 2  # times that a word must occur in the training texts
  tokens: content  # or all; under text=words every token is a content word
  min_tagged: 1  # times that the training texts must have a word tagged as a content word

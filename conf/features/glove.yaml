# Pretrained GloVe or word2vec vectors, as word clusters or their mean
glove:
  _target_: sommelier.features.glove.Glove
  path: null  # a text or binary file, plain, .gz or .zip; null downloads GloVe 6B 200d once
  output: clusters  # 0 or 1 for each k-means cluster of words; or mean, the mean vector
  clusters: 100
  min_count: 1  # times that a word must occur in the training texts
  tokens: content  # or all; under text=words every token is a content word
  min_tagged: 1  # times that the training texts must have a word tagged as a content word

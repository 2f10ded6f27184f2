# TF-IDF of words and word pairs
tfidf:
  _target_: sommelier.features.tfidf.Tfidf
  ngrams: [1, 2]  # the shortest and longest runs of words
  min_df: 2  # training texts that must hold a word or pair
  sublinear: true  # 1 + log(count) instead of the count
  tokens: content  # or all; under text=words every token is a content word
  min_tagged: 1  # times that the training texts must have a word tagged as a content word
  split_words: false  # split tokens again at hyphens and other punctuation

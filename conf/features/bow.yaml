# Bag of words: how often each word occurs
bow:
  _target_: sommelier.features.bow.BagOfWords
  ngrams: [1, 1]  # the shortest and longest runs of words
  min_df: 2  # training texts that must hold a word
  binary: false  # 0 or 1 instead of counts
  tokens: content  # or all; under text=words every token is a content word
  min_tagged: 1  # times that the training texts must have a word tagged as a content word
  split_words: false  # split tokens again at hyphens and other punctuation

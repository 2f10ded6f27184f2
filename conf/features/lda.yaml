# LDA: the share of each topic in the text
lda:
  _target_: sommelier.features.lda.Topics
  topics: 100
  passes: null  # over the training texts; null makes enough for 40 updates
  chunk: 2000  # texts for each update of the topics
  iterations: 15  # at most, for each text
  alpha: null  # prior on a text's topics; null is the mean text length / topics, 0.5 at most
  eta: 0.05  # prior on a topic's words
  min_share: 0.0  # smaller shares become 0
  min_df: 2  # training texts that must hold a word
  max_df: 1.0  # words in a larger share of the training texts are left out
  tokens: all  # or content
  min_tagged: 1  # times that the training texts must have a word tagged as a content word

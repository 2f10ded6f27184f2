# TF-IDF of character n-grams; suits any language, typos and short texts
chars:
  _target_: sommelier.features.chars.CharNGrams
  ngrams: [1, 4]  # the shortest and longest runs of characters
  min_df: 2  # training texts that must hold a run
  sublinear: true  # 1 + log(count) instead of the count

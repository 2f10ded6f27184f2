# Multinomial Naive Bayes.
_target_: sommelier.models.naive_bayes.NaiveBayes
alpha: 0.1 # added to every count
fit_prior: true # false takes every class as equally likely
words: 50 # features other than counts are scaled to this total per text; null leaves them
search:
  alpha: [0.01, 0.03, 0.1, 0.3, 1.0]
  fit_prior: [true, false]

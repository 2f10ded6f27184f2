# Multinomial Naive Bayes.
_target_: sklearn.naive_bayes.MultinomialNB
alpha: 0.1
fit_prior: true # false takes every class as equally likely
search:
  alpha: [0.01, 0.03, 0.1, 0.3, 1.0]
  fit_prior: [true, false]

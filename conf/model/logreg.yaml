# Logistic regression, which gives probabilities.
_target_: sommelier.models.linear.Logistic
C: 10.0 # larger fits the training rows more closely
relative: true # C follows the features' scale; false gives scikit-learn's C
class_weight: sqrt # half way between balanced and null
tol: 0.003
max_iter: 1000
search:
  C: [0.3, 1.0, 3.0, 10.0, 30.0]
  class_weight: [balanced, sqrt]

# A linear SVM: fast, and fit for millions of rows.
_target_: sommelier.models.linear.LinearSVM
C: 0.5 # larger fits the training rows more closely
relative: true # C follows the features' scale; false gives scikit-learn's C
class_weight: balanced # or sqrt, which goes half way, or null
tol: 0.003
max_iter: 1000
search:
  C: [0.03, 0.1, 0.3, 1.0, 3.0]
  class_weight: [balanced, sqrt]

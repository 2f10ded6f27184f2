# The RBF-kernel SVM: exact, and on every core.
_target_: sommelier.KernelSVC
kernel: rbf # or linear
C: 5.0
gamma: scale # follows the features' scale; or a number
gamma_factor: 0.5 # multiplies scale, never a number
class_weight: balanced # or sqrt, or null
tol: 0.001
break_ties: true
damp_long_texts: true # with gamma=scale: counts of long texts are shrunk, or weighted as TF-IDF
correct_intercepts: true # undo the lean towards large classes that TF-IDF gives
search:
  C: [1.0, 5.0, 20.0]
  gamma_factor: [0.25, 0.5, 1.0]

# The RBF-kernel SVM: exact, and on every core.
_target_: sommelier.KernelSVC
kernel: rbf # or linear
C: 2.0
gamma: scale # follows the features' scale; or a number
gamma_factor: 1.0 # multiplies gamma
class_weight: balanced # or null
tol: 0.001
break_ties: true
search:
  C: [1.0, 3.0, 9.0]
  gamma_factor: [0.25, 0.5, 1.0]

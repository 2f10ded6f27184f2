# The RBF-kernel SVM: exact, and on every core.
_target_: sommelier.KernelSVC
kernel: rbf # or linear
C: 5.0
gamma: scale # follows the features' scale; or a number
gamma_factor: 0.5 # multiplies scale, never a number
class_weight: balanced # or sqrt, or null
tol: 0.001
break_ties: true
search:
  C: [1.0, 5.0, 20.0]
  gamma_factor: [0.25, 0.5, 1.0]

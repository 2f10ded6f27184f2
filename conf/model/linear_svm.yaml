# A linear SVM.
_target_: sklearn.svm.LinearSVC
C: 0.2
class_weight: balanced

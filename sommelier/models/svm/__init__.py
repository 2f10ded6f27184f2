"""An exact kernel SVM.

`rows` arranges the features; `kernel_loops`, `kernel` and `gram` compute kernel values; `smo` and
`solver` train one pair of classes; `one_vs_one` trains and applies all the pairs.
"""

from sommelier.models.svm.estimator import KernelSVC

__all__ = ["KernelSVC"]

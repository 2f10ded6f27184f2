"""An exact kernel SVM.

`rows` arranges the features; `kernel_loops`, `kernel`, `series` and `gram` compute kernel values;
`smo`, `kept` and `solver` train one pair of classes; `one_vs_one` trains and applies all the pairs,
on the threads of `pool`.
"""

from sommelier.models.svm.estimator import KernelSVC

__all__ = ["KernelSVC"]

"""An exact kernel SVM.

`rows` arranges the features, `kernel` and `kernel_loops` compute kernel values, `solver` and `smo`
train one pair of classes, and `one_vs_one` trains and applies all pairs on the threads of `pool`.
The number of threads changes no bit. Nearly all of a large fit's time goes into `kernel_loops`.
"""

from sommelier.models.svm.estimator import KernelSVC

__all__ = ["KernelSVC"]

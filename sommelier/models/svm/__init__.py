"""An exact kernel SVM. From the bottom up: rows, panel, kernel, gram, smo, solver, one_vs_one."""

from sommelier.models.svm.estimator import MAX_ROWS, KernelSVC

__all__ = ["MAX_ROWS", "KernelSVC"]

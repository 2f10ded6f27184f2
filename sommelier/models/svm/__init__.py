"""An exact kernel SVM. From the bottom up: rows, kernel, smo, solver, one_vs_one, estimator."""

from sommelier.models.svm.estimator import MAX_ROWS, KernelSVC

__all__ = ["MAX_ROWS", "KernelSVC"]

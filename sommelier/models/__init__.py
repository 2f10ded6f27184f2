"""Classifiers and regressors. Only training, and the kernel SVM, import numba."""

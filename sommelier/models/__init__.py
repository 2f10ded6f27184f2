"""Classifiers that scikit-learn lacks."""

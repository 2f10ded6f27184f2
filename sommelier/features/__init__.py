"""Extractors: scikit-learn transformers from texts to matrices."""

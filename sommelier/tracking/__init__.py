"""The run store: the only package that imports MLflow."""

"""The saved model: its format, and reading older ones."""

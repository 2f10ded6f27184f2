"""Scores, significance, pictures and reports."""

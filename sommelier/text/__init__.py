"""Masks, tokens and tags."""

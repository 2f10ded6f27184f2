# The most accurate setting for any data, and for few labels or none: model=auto with frozen encoders.
# @package _global_
defaults:
  - override /model: auto

model:
  embeddings: auto

# The most accurate setting for any data: model=auto with embeddings and a fine-tuned encoder.
# @package _global_
defaults:
  - override /model: auto

model:
  embeddings: Xenova/all-MiniLM-L6-v2
  encoder: sentence-transformers/all-MiniLM-L6-v2

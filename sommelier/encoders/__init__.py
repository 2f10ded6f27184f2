"""Pretrained encoders: finding their files, running them, and fine-tuning them."""

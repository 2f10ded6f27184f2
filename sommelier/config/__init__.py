"""From typed overrides to validated settings."""

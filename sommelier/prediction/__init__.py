"""A trained model and its parts. Nothing here knows of tables, tracking, plots or training."""

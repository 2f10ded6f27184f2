"""Comparing runs, or any other named predictions.

`ranking` orders runs by their logged scores, `pairing` estimates differences from their
predictions, and `standings` gives each a verdict. `leaderboard` and `across_data` are the two
tables, with their `notes`; `cells` makes their cells, and `exports` and `report` write them out.
`winner` picks the run to predict with, and `ui_leaderboard` shows the ranking in MLflow.
"""

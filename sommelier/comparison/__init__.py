"""Comparing stored runs.

`ranking` orders them from their logged scores, `pairing` tests them on their stored predictions,
and `leaderboard` puts both in one table, which `notes` explains and `tables` and `report` write
out. `across_data` sets several data sets side by side, `winner` picks the run to predict with, and
`ui_leaderboard` shows the ranking in MLflow. `run_settings` and `run_data` read a run's record.
"""

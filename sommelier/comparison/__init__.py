"""Comparing stored runs.

`ranking` orders them from their logged scores, `pairing` tests them on their stored predictions,
and `leaderboard` puts both in one table, which `notes` explains and `tables` and `report` write
out. `across_data` sets several data sets side by side, and `winner` picks the run to predict with.
"""

# Varieties with at least 200 reviews.
defaults:
  - none
  - _self_

min_rows: 200

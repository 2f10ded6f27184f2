# Texts over 140 characters, then varieties with at least 500 reviews.
defaults:
  - none
  - _self_

longer_than: 140
min_rows: 500

# Learns the number behind ordered labels, then cuts it into bands.
_target_: sommelier.models.ordinal.Ordinal
alpha: 1.0
folds: 5
search:
  alpha: [0.3, 1.0, 3.0]

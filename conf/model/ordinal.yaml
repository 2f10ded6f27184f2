# Learns the number behind ordered labels, then cuts it into bands for the best macro F1.
_target_: sommelier.models.ordinal.Ordinal
folds: 6 # one network each; their out-of-fold predictions place the cuts
hidden: 64 # units in each network
epochs: 4 # small data sets get up to five times as many
dropout: 0.4 # the share of a text's sparse features hidden at each visit
learning_rate: 2.0
search:
  epochs: [2, 4, 8]
  dropout: [0.2, 0.4, 0.6]

# An average of neural networks with one hidden layer.
_target_: sommelier.models.mlp.MLP
networks: 2
hidden: 128 # units in each network
epochs: 6 # small data sets get up to five times as many
dropout: 0.5 # the share of a text's sparse features hidden at each visit
learning_rate: 1.0
balance: 0.5 # 0 gives true probabilities and favours big classes; 1 takes all as equally likely
search:
  dropout: [0.3, 0.5, 0.7]
  balance: [0.25, 0.5, 0.75]

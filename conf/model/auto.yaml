# Cross-validates a short list of features and models, and blends those that help.
_target_: sommelier.learners.auto.Auto
_features_: auto
folds: 4
effort: 1.0 # large data is searched on a sample; 2 doubles it
embeddings: null # a sentence embedding model to add to the features
encoder: null # a pretrained encoder to fine-tune for the blend

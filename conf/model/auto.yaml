# Cross-validates a short list of features and models, and blends those that help.
_target_: sommelier.learners.auto.Auto
_features_: auto
folds: 4
effort: 1.0 # large data gets fewer folds, or a sample; 2 doubles the work
embeddings: null # a sentence embedding model to add to the features; auto chooses by language
encoder: null # a pretrained encoder to fine-tune for the blend

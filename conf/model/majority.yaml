# Always the commonest class: the score to beat.
_target_: sklearn.dummy.DummyClassifier
strategy: prior

# Always the commonest class, or the median of a number: the score to beat.
_target_: sommelier.models.baselines.Majority

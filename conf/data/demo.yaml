# About 6,000 synthetic wine reviews.
_target_: sommelier.wine.sources.Demo
group: null # a column whose values each stay on one side of the split
keep: [] # columns, such as an id, to store with the predictions

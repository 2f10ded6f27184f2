# Kaggle's wine reviews, from data.path or downloaded once.
_target_: sommelier.wine.sources.winemag
path: null
group: null # a column whose values each stay on one side of the split
keep: [] # columns, such as an id, to store with the predictions
encoding: null
delimiter: null
decimal: null
sheet: null
day_first: null

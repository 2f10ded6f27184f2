# data.path if given, else the Kaggle file if already downloaded, else the synthetic demo.
_target_: sommelier.wine.sources.auto
path: null
group: null # a column whose values each stay on one side of the split
keep: [] # columns, such as an id, to store with the predictions
encoding: null
delimiter: null
decimal: null
sheet: null
day_first: null

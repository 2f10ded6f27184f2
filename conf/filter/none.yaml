# Every row, unless you add conditions.
_target_: sommelier.data.filters.RowFilter
drop_identical_rows: false # rows equal in every column but a row number
keep: {} # filter.keep.country=[US,France]
drop: {} # filter.drop.variety=Riesling
at_least: {} # filter.at_least.price=10
at_most: {}
longer_than: 0 # characters
min_rows: 0 # per value of the column below, counted last
per: null # by default the variety, or data.label

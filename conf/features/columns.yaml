# Numbers, dates and categories from the table's other columns
columns:
  _target_: sommelier.features.columns.Columns
  names: []  # the columns to read, such as [price, country]
  bins: 16  # the most intervals between a number's quantiles
  min_count: 2  # categories in fewer training rows count as unseen

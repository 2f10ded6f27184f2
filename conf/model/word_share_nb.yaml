# Naive Bayes on each class's share of a word, as a blog post had it; it favours big classes.
_target_: sommelier.models.word_share.WordShareNB

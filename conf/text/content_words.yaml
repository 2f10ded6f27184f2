# NLTK's English tokens, tagged so that extractors can keep content words; downloads NLTK's data once
_target_: sommelier.text.content_words.ContentWords
tags: [JJ, JJR, JJS, NN, NNP, NNS, VB, VBD, VBG, VBN, VBP, VBZ]  # Penn Treebank tags that count as content
stop_words: nltk_english  # null, english, nltk_<language>, or a UTF-8 file with one word on each line
extra_stop_words: []
stem: null  # a Snowball language, such as english
min_length: 2  # in characters; shorter tokens go before tagging
digits: false  # keep tokens that hold a digit

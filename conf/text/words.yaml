# Lower-case words in any script; needs no download
_target_: sommelier.text.words.Words
stop_words: null  # english, nltk_<language>, or a UTF-8 file with one word on each line
extra_stop_words: []
stem: null  # a Snowball language, such as english
min_length: 2  # in characters; emoji and Chinese, Japanese, Korean or Thai signs always stay
digits: true  # keep tokens that hold a digit
punctuation: false  # keep each punctuation mark and symbol as a token, so that :) and :( differ

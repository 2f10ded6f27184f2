# The text's length in characters, words and sentences
length:
  _target_: sommelier.features.length.Length

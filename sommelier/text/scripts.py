"""What tokens and masks both need to know about writing systems."""

# Scripts that put no spaces between words, as the inside of a `regex` character class.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"

EMOJI = r"(?![©®™])\p{Extended_Pictographic}"

APOSTROPHES = "‘’ʼ´`"

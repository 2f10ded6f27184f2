"""Scripts, and the normal forms in which spellings of one word are equal."""

import re
import unicodedata

import regex

# Scripts that put no spaces between words, as the inside of a `regex` character class.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
EMOJI = r"(?![©®™])\p{Extended_Pictographic}"
ONE_SIGN_WORD = regex.compile(rf"[{UNSPACED}\p{{Hangul}}]|{EMOJI}")

_APOSTROPHES = "‘’ʼ´`"
_PLAIN = str.maketrans(dict.fromkeys(_APOSTROPHES, "'") | {"İ": "i"})
_NOT_ASCII = re.compile(r"[^\0-\x7f]+")
_IGNORED = regex.compile(r"[\u0300-\u036f\u00ad]")
_HYPHENS = "_-‐‑–"
_UNSPACED = regex.compile(rf"[{UNSPACED}]")
_MARK = regex.compile(r"\p{M}")
_UNSTROKED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})


def lower_case(text: str) -> str:
    """One spelling for what differs only in case, Unicode form or kind of apostrophe."""
    if text.isascii():
        return text.lower().replace("`", "'")
    plain = unicodedata.normalize("NFC", text).translate(_PLAIN)
    return unicodedata.normalize("NFKC", plain).lower()


class _Folding(dict[int, str]):
    """A table for str.translate, after which `\\w+` is a word in any script."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        if character in _APOSTROPHES:
            folded = "'"
        elif character.isspace() or character in _HYPHENS:
            folded = " "
        elif unicodedata.category(character) == "So":  # "™" is not the letters "tm"
            folded = character
        else:
            folded = _IGNORED.sub("", unicodedata.normalize("NFKD", character)).casefold()
            # To `re`, the vowel signs of scripts such as Devanagari are not part of a word.
            folded = _MARK.sub(lambda mark: f"_{ord(mark[0])}", folded.translate(_UNSTROKED))
            if _UNSPACED.match(character):
                folded = f" {folded} "
        self[code] = folded
        return folded


FOLDING = _Folding()
_ASCII_FOLDING = bytes(ord(FOLDING[code]) if code < 128 else code for code in range(256))


def folded(text: str) -> str:
    """`text.translate(FOLDING)`. Translating ASCII as bytes is many times quicker."""
    data = text.encode(errors="surrogatepass").translate(_ASCII_FOLDING)
    text = data.decode(errors="surrogatepass")
    return text if text.isascii() else _NOT_ASCII.sub(lambda run: run[0].translate(FOLDING), text)

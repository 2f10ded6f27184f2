"""What would give each wine target away. Each mask is one list for all rows."""

from sommelier.text.mask import Mask
from sommelier.wine.varieties import known_varieties


def _listed(names: str) -> list[str]:
    return [name.strip() for name in names.split(",")]


_SCORE = r"(?:[89]\d|100)"
_NOT_A_SCORE = r"(?![\w%°]|[.,]\d|[ -]?(?:%|percent|per cent|degree|year|month|day|case|acre|mile))"
_RANGE = rf"{_SCORE} ?(?:[-–—]{{1,2}}|to|or) ?{_SCORE}"
_STARTS_NUMBER = r"(?<![\w$€£'‘’])(?<!\d[.,])"
_SCORE_PATTERNS = [
    # The heading "Barrel sample." goes too: it would mark the notes that had a range.
    r"^(?i:barrel sample)(?: ?[.:;,]|$| (?=[A-Z\d]))",
    rf"^{_SCORE}\.?(?= [A-Z])",
    rf"(?=[891]){_STARTS_NUMBER}(?:"
    rf"(?:{_RANGE}|{_SCORE})\+?(?:[ -]plus)?[ -]?(?i:points?|pointers?|pts?)\b"
    rf"|{_RANGE}\+?{_NOT_A_SCORE}(?:[.:]? (?i:barrel sample)\b\.?)?"
    rf"|{_SCORE}/100\b)",
    # One pattern for each verb, since a text without its letters is then passed over quickly.
    *(
        rf"{verb}(?:e[sd]?|ing)\b"
        rf"(?: (?:it|an?|of|only|over|above|below|under|at least))* {_SCORE}{_NOT_A_SCORE}"
        for verb in ("[Ss]cor", "[Rr]at")
    ),
]

# Varieties whose name is also an everyday word in a tasting note.
_ORDINARY_WORDS = _listed(
    """Apple, Carmine, Chancellor, Concord, Côt, Debit, Diamond, Melon, Mission, Niagara, Other,
    Regent, Rosé, Symphony"""
)
_GRAPE_PARTS = _listed(
    """Alexandria, Avola, Bianco, Blanc, Blanca, Blanco, Bouschet, Canelli, Cappuccio, Chenin, Foch,
    Franc, Franca, Fumé, Gialla, Giallo, Grigio, Gris, Grosso, Grüner, Manseng, Mascalese, Meunier,
    Nacional, Nerello, Nero, Noir, Ottonel, Pinot, Plavac, Prugnolo, Ribolla, Roriz, Seyval, Sirah,
    Thurgau, Tinta, Tinto, Troia, Ugni, Verdot, Ximénez, Bordeaux-style, Bordeaux-style blend,
    Bordeaux blend, Rhône-style, Rhône-style blend, Rhône blend"""
)
# With the commonest misspellings.
_GRAPE_NICKNAMES = _listed(
    """Cab, Chard, CS, Gewürz, Gewurtz, Gewurtztraminer, Gewuerztraminer, Gruener, GSM, GV, PG, PN,
    PX, Petit Sirah, Petit Syrah, PV, Sangio, Sauv, Sav, SB, Sem, Zin, Zinny, Sangioveto,
    Chardophile, Gewürzy, Pinotesque, Pinotphile, Zinfanatic, Caberent, Chardonay, Chardonnnay,
    Sauvigon, Sauvingon, Viogner, Zinfandal"""
)
_GRAPE_PATTERNS = [
    r"[Rr](?<!\w.)(?:os[éè]|OSÉ)(?:['’]?[sS])?\b",  # the wine has an accent; the flower has none
    r"P(?<=[a-z,%] P)et(?:ite?)?(?:['’]?s)?\b",  # Petite Sirah, where a capital makes it a name
]

_COUNTRIES = _listed(
    """Albania, Albanian, Argentina, Argentine, Argentinean, Argentinian, Armenia, Armenian,
    Australia, Australian, Aussie, Oz, Down Under, Austria, Austrian, Bosnia and Herzegovina,
    Bosnia, Bosnian, Herzegovina, Brazil, Brazilian, Bulgaria, Bulgarian, Canada, Canadian, Chile,
    Chilean, China, Chinese, Croatia, Croatian, Cyprus, Cypriot, Czech Republic, Czechia, Czech,
    Egypt, Egyptian, England, English, Britain, British, UK, France, French, Frenchman, Georgia,
    Georgian, Germany, German, Germanic, Greece, Greek, Hungary, Hungarian, India, Indian, Israel,
    Israeli, Italy, Italian, Italia, Japan, Japanese, Lebanon, Lebanese, Lithuania, Lithuanian,
    Luxembourg, North Macedonia, Macedonia, Macedonian, Mexico, Mexican, Moldova, Moldovan,
    Montenegro, Montenegrin, Morocco, Moroccan, New Zealand, New Zealander, NZ, Peru, Peruvian,
    Portugal, Portuguese, Romania, Romanian, Serbia, Serbian, Slovakia, Slovak, Slovakian, Slovenia,
    Slovene, Slovenian, South Africa, South African, South Korea, South Korean, Korea, Korean,
    Spain, Spanish, Spaniard, Switzerland, Swiss, Tunisia, Tunisian, Turkey, Turkish, Ukraine,
    Ukrainian, Uruguay, Uruguayan, United States, United States of America, USA, America,
    American"""
)
# Only capitals tell these from the pronoun and the fruit.
_COUNTRY_PATTERNS = [r"U(?<!\w.)(?:S\b|\.S\b\.?(?:A\b\.?)?)(?:['’]s\b)?", r"K(?<=[a-z] K)iwis?\b"]

_AMOUNT = r"\d{1,9}(?:[.,]\d{1,3}){0,4}"
_NUMBER_WORD = (
    "(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|(?:twen|thir|for|fif|six"
    "|seven|eigh|nine)ty|(?:thir|four|fif|six|seven|eigh|nine)teen|(?:a )?(?:hundred|thousand))"
)
_CURRENCIES = ("dollar", "buck", "euro")
_CURRENCY = rf"(?i:{'|'.join(_CURRENCIES)}|usd|eur)s?\b"
_PRICE_PATTERNS = [
    rf"(?:US)?[$€£] ?{_AMOUNT}(?: ?(?:[-–—]|to) ?[$€£]?{_AMOUNT})?(?:s\b|\+|-?ish\b)?"
    rf"(?:[ -]{_CURRENCY})?",
    rf"(?=\d){_STARTS_NUMBER}{_AMOUNT}(?: ?(?:[-–—]|to|or) ?{_AMOUNT})?"
    rf"(?: ?[$€£](?! ?\d)|[ -]?{_CURRENCY})",
    # One pattern for each currency, since a text without the word is then passed over quickly.
    *(
        rf"\b(?i:{_NUMBER_WORD}[ -](?:(?:and|or|to) )?){{1,6}}"
        rf"[{name[0]}{name[0].upper()}]{name[1:]}s?\b"
        for name in _CURRENCIES
    ),
]


def score_mask() -> Mask:
    """Score ranges ("91–93. Barrel sample.") and stated points ("a 90-point wine")."""
    return Mask(patterns=_SCORE_PATTERNS)


def grape_mask() -> Mask:
    """Variety names, their distinctive parts and their nicknames. Place names stay."""
    names = [each.name for each in known_varieties().values() if each.name not in _ORDINARY_WORDS]
    return Mask([*names, *_GRAPE_PARTS, *_GRAPE_NICKNAMES], _GRAPE_PATTERNS)


def country_mask() -> Mask:
    """Country names and adjectives, "French oak" included. Regions stay."""
    return Mask(_COUNTRIES, _COUNTRY_PATTERNS)


def price_mask() -> Mask:
    """Amounts of money, in figures or words."""
    return Mask(patterns=_PRICE_PATTERNS)

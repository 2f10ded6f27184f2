"""The material of the synthetic reviews."""

from dataclasses import dataclass


def _listed(phrases: str) -> tuple[str, ...]:
    return tuple(" ".join(phrase.split()) for phrase in phrases.split(","))


def _table(text: str) -> list[list[str]]:
    return [[cell.strip() for cell in row.split("|")] for row in text.split(";") if row.strip()]


@dataclass(frozen=True)
class Style:
    variety: str
    rows: int
    color: str
    countries: tuple[str, ...]
    flavors: tuple[str, ...]


@dataclass(frozen=True)
class Origin:
    adjective: str
    places: tuple[str, ...]  # province/region
    notes: tuple[str, ...]


_STYLES = """
    Pinot Noir | 880 | red | US, US, France, Chile
        | cherry, cola, mushroom, cranberry, rhubarb, forest floor;
    Chardonnay | 850 | white | US, US, France, Australia
        | butter, baked apple, vanilla, hazelnut, pineapple;
    Cabernet Sauvignon | 780 | red | US, US, Chile, Australia
        | cassis, cedar, graphite, mint, cigar box;
    Red Blend | 680 | red | Italy, Spain, US, Portugal
        | plum, cassis, leather, cherry, licorice, mocha;
    Sauvignon Blanc | 400 | white | France, Chile, US
        | grapefruit, cut grass, gooseberry, lime, nettle;
    Riesling | 370 | white | Germany, Germany, US, Australia
        | lime, slate, petrol, apricot, honey;
    Syrah | 300 | red | US, France
        | black pepper, bacon, violet, olive, blueberry;
    Rosé | 300 | rosé | France, France, Spain, US
        | watermelon, strawberry, red currant, rose petal;
    Sangiovese | 270 | red | Italy
        | sour cherry, leather, tomato leaf, violet, tea;
    Sparkling Blend | 260 | sparkling | France, Spain, Italy, US
        | brioche, biscuit, baked apple, chalk;
    Tempranillo | 170 | red | Spain
        | dill, leather, plum, vanilla, tobacco;
    Shiraz | 150 | red | Australia
        | black pepper, blueberry, mocha, licorice, jam;
    Pinot Grigio | 130 | white | Italy
        | pear, almond, melon, white flowers;
    Pinot Gris | 120 | white | US, France
        | pear, melon, honey, ginger;
    Port | 90 | fortified | Portugal
        | fig, raisin, walnut, toffee;
    Zinfandel | 70 | red | US
        | bramble, jam, raisin, black pepper;
    Gewürztraminer | 40 | white | France, Germany
        | lychee, rose petal, ginger;
    Rosado | 30 | rosé | Spain
        | strawberry, watermelon, orange peel;
"""
STYLES = [
    Style(variety, int(rows), color, _listed(countries), _listed(flavors))
    for variety, rows, color, countries, flavors in _table(_STYLES)
]

_ORIGINS = """
    US | American | California/Napa Valley, Oregon/Willamette Valley
        | sweet oak, caramel, sun-warmed fruit, coastal sage;
    France | French | Burgundy/Mâcon, Loire Valley/Touraine
        | limestone, flint, wild thyme, wet stone;
    Italy | Italian | Tuscany/Maremma, Veneto/Verona
        | bitter almond, espresso, underbrush, fennel;
    Spain | Spanish | Northern Spain/Rioja, Catalonia/Penedès
        | coconut, baked earth, paprika, rosemary;
    Chile | Chilean | Maipo Valley, Casablanca Valley
        | bell pepper, bay leaf, sea spray, green herbs;
    Australia | Australian | South Australia/Barossa, Victoria/Yarra Valley
        | eucalyptus, menthol, red dust, toast;
    Germany | German | Mosel, Pfalz
        | wet stone, beeswax, smoke, spring water;
    Portugal | Portuguese | Douro, Alentejano
        | schist, resin, rockrose, baked earth;
"""
ORIGINS = {
    country: Origin(adjective, _listed(places), _listed(notes))
    for country, adjective, places, notes in _table(_ORIGINS)
}

COLOR_FLAVORS = {
    "red": _listed("blackberry, raspberry, plum, cherry, clove, cocoa, earth, smoke, cinnamon"),
    "white": _listed("lemon, pear, peach, green apple, melon, blossom, tangerine, quince"),
    "rosé": _listed("raspberry, peach, cherry, melon, tangerine, blossom"),
    "sparkling": _listed("lemon, green apple, pear, yeast, cream, raspberry"),
    "fortified": _listed("prune, cocoa, plum, clove, blackberry, orange peel"),
}
COLOR_TEXTURES = {
    "red": _listed("tannins, tannins, oak tones, dark fruits, spices"),
    "white": _listed("acids, acids, citrus tones, minerals, orchard fruits"),
    "rosé": _listed("acids, red fruits, citrus tones, minerals"),
    "sparkling": _listed("bubbles, bubbles, acids, citrus tones"),
    "fortified": _listed("sugars, tannins, spirits, dried fruits"),
}

# From the poorest wines to the finest.
ADJECTIVES = [
    _listed("thin, harsh, dull, watery, clumsy, sour, tired, muddled, coarse, flat"),
    _listed("simple, plain, light, soft, modest, rustic, lean, easy, short, mild"),
    _listed("fresh, bright, juicy, tidy, lively, round, supple, pleasant, clean, smooth"),
    _listed("rich, polished, layered, elegant, focused, firm, generous, fine, silky, vivid"),
    _listed("superb, deep, intricate, powerful, seamless, gorgeous, noble, dazzling, stunning"),
    _listed("monumental, flawless, profound, majestic, breathtaking, timeless, sublime"),
]
VERDICTS = [
    _listed("Hard to recommend, Best left for the stew pot, It falls apart in the glass"),
    _listed(
        "Fine for a weeknight, Drink it soon, It asks for little attention, Pour it at a picnic"
    ),
    _listed("A dependable choice, Good company at the table, Ready now, Worth a second glass"),
    _listed("It will reward a few years of patience, Worth seeking out, Decant it for an hour"),
    _listed("One for the cellar, Among the best of its vintage, It has decades ahead of it"),
    _listed("A wine to measure others by, As good as the region gets, Nothing could be added"),
]
# From the cheapest wines to the dearest.
MAKING = [
    _listed("Made in bulk, Sealed with a screwcap, Raised in steel tanks, Made for early drinking"),
    _listed("Drawn from several sites, Partly raised in used casks, Grown on the home estate"),
    _listed("Picked by hand from old vines, From one hillside block, Made in a few barrels"),
]

OPENINGS = (
    "This {adjective} {wine} opens with {flavor} and {flavor}.",
    "Aromas of {flavor}, {flavor} and {note} lead into a {adjective} {wine}.",
    "{flavor} and {flavor} mark the nose of this {adjective} {wine}.",
    "A {adjective}, {adjective} {wine} that smells of {flavor}.",
    "Here is a {wine} in a {adjective} style, scented with {flavor} and {note}.",
)
MIDDLES = (
    "The palate is {adjective}, with {flavor} and a trace of {note}.",
    "Its {texture} feel {adjective} around a core of {flavor}.",
    "Air brings out {flavor}, then {flavor}.",
    "{adjective} {texture} carry the {flavor} through the middle.",
    "There is {note} behind the {flavor}, and the {texture} are {adjective}.",
    "It ends on {flavor}, {adjective} to the last.",
    "A streak of {note} runs into the {adjective} finish.",
    "{making}, it tastes of {flavor} and {flavor}.",
)
DESIGNATIONS = _listed("Reserve, Estate, Old Vines, Hillside, First Press, North Block")
WINERY_NAMES = _listed(
    "Amber, Copper, Heron, Juniper, Lantern, Meadow, Otter, Quarry, Thistle, Willow"
)
WINERY_KINDS = _listed("Ridge, Creek, Hollow, Terrace, Gate, Bend, Cellars, Bluff")

# The material of the synthetic reviews in demo.py. The order of every list matters.

styles:
  - variety: Pinot Noir
    rows: 880
    color: red
    countries: [US, US, France, Chile]
    flavors: [cherry, cola, mushroom, cranberry, rhubarb, forest floor]
  - variety: Chardonnay
    rows: 850
    color: white
    countries: [US, US, France, Australia]
    flavors: [butter, baked apple, vanilla, hazelnut, pineapple]
  - variety: Cabernet Sauvignon
    rows: 780
    color: red
    countries: [US, US, Chile, Australia]
    flavors: [cassis, cedar, graphite, mint, cigar box]
  - variety: Red Blend
    rows: 680
    color: red
    countries: [Italy, Spain, US, Portugal]
    flavors: [plum, cassis, leather, cherry, licorice, mocha]
  - variety: Sauvignon Blanc
    rows: 400
    color: white
    countries: [France, Chile, US]
    flavors: [grapefruit, cut grass, gooseberry, lime, nettle]
  - variety: Riesling
    rows: 370
    color: white
    countries: [Germany, Germany, US, Australia]
    flavors: [lime, slate, petrol, apricot, honey]
  - variety: Syrah
    rows: 300
    color: red
    countries: [US, France]
    flavors: [black pepper, bacon, violet, olive, blueberry]
  - variety: Rosé
    rows: 300
    color: rosé
    countries: [France, France, Spain, US]
    flavors: [watermelon, strawberry, red currant, rose petal]
  - variety: Sangiovese
    rows: 270
    color: red
    countries: [Italy]
    flavors: [sour cherry, leather, tomato leaf, violet, tea]
  - variety: Sparkling Blend
    rows: 260
    color: sparkling
    countries: [France, Spain, Italy, US]
    flavors: [brioche, biscuit, baked apple, chalk]
  - variety: Tempranillo
    rows: 170
    color: red
    countries: [Spain]
    flavors: [dill, leather, plum, vanilla, tobacco]
  - variety: Shiraz
    rows: 150
    color: red
    countries: [Australia]
    flavors: [black pepper, blueberry, mocha, licorice, jam]
  - variety: Pinot Grigio
    rows: 130
    color: white
    countries: [Italy]
    flavors: [pear, almond, melon, white flowers]
  - variety: Pinot Gris
    rows: 120
    color: white
    countries: [US, France]
    flavors: [pear, melon, honey, ginger]
  - variety: Port
    rows: 90
    color: fortified
    countries: [Portugal]
    flavors: [fig, raisin, walnut, toffee]
  - variety: Zinfandel
    rows: 70
    color: red
    countries: [US]
    flavors: [bramble, jam, raisin, black pepper]
  - variety: Gewürztraminer
    rows: 40
    color: white
    countries: [France, Germany]
    flavors: [lychee, rose petal, ginger]
  - variety: Rosado
    rows: 30
    color: rosé
    countries: [Spain]
    flavors: [strawberry, watermelon, orange peel]

# A place is a province, or province/region.
origins:
  US:
    adjective: American
    places: [California/Napa Valley, Oregon/Willamette Valley]
    notes: [sweet oak, caramel, sun-warmed fruit, coastal sage]
  France:
    adjective: French
    places: [Burgundy/Mâcon, Loire Valley/Touraine]
    notes: [limestone, flint, wild thyme, wet stone]
  Italy:
    adjective: Italian
    places: [Tuscany/Maremma, Veneto/Verona]
    notes: [bitter almond, espresso, underbrush, fennel]
  Spain:
    adjective: Spanish
    places: [Northern Spain/Rioja, Catalonia/Penedès]
    notes: [coconut, baked earth, paprika, rosemary]
  Chile:
    adjective: Chilean
    places: [Maipo Valley, Casablanca Valley]
    notes: [bell pepper, bay leaf, sea spray, green herbs]
  Australia:
    adjective: Australian
    places: [South Australia/Barossa, Victoria/Yarra Valley]
    notes: [eucalyptus, menthol, red dust, toast]
  Germany:
    adjective: German
    places: [Mosel, Pfalz]
    notes: [wet stone, beeswax, smoke, spring water]
  Portugal:
    adjective: Portuguese
    places: [Douro, Alentejano]
    notes: [schist, resin, rockrose, baked earth]

flavors:
  red: [blackberry, raspberry, plum, cherry, clove, cocoa, earth, smoke, cinnamon]
  white: [lemon, pear, peach, green apple, melon, blossom, tangerine, quince]
  rosé: [raspberry, peach, cherry, melon, tangerine, blossom]
  sparkling: [lemon, green apple, pear, yeast, cream, raspberry]
  fortified: [prune, cocoa, plum, clove, blackberry, orange peel]

textures:
  red: [tannins, tannins, oak tones, dark fruits, spices]
  white: [acids, acids, citrus tones, minerals, orchard fruits]
  rosé: [acids, red fruits, citrus tones, minerals]
  sparkling: [bubbles, bubbles, acids, citrus tones]
  fortified: [sugars, tannins, spirits, dried fruits]

# These two go from the poorest wines to the finest.
adjectives:
  - [thin, harsh, dull, watery, clumsy, sour, tired, muddled, coarse, flat]
  - [simple, plain, light, soft, modest, rustic, lean, easy, short, mild]
  - [fresh, bright, juicy, tidy, lively, round, supple, pleasant, clean, smooth]
  - [rich, polished, layered, elegant, focused, firm, generous, fine, silky, vivid]
  - [superb, deep, intricate, powerful, seamless, gorgeous, noble, dazzling, stunning]
  - [monumental, flawless, profound, majestic, breathtaking, timeless, sublime]

verdicts:
  - [Hard to recommend, Best left for the stew pot, It falls apart in the glass]
  - [Fine for a weeknight, Drink it soon, It asks for little attention, Pour it at a picnic]
  - [A dependable choice, Good company at the table, Ready now, Worth a second glass]
  - [It will reward a few years of patience, Worth seeking out, Decant it for an hour]
  - [One for the cellar, Among the best of its vintage, It has decades ahead of it]
  - [A wine to measure others by, As good as the region gets, Nothing could be added]

# From the cheapest wines to the dearest.
making:
  - [Made in bulk, Sealed with a screwcap, Raised in steel tanks, Made for early drinking]
  - [Drawn from several sites, Partly raised in used casks, Grown on the home estate]
  - [Picked by hand from old vines, From one hillside block, Made in a few barrels]

openings:
  - This {adjective} {wine} opens with {flavor} and {flavor}.
  - Aromas of {flavor}, {flavor} and {note} lead into a {adjective} {wine}.
  - '{flavor} and {flavor} mark the nose of this {adjective} {wine}.'
  - A {adjective}, {adjective} {wine} that smells of {flavor}.
  - Here is a {wine} in a {adjective} style, scented with {flavor} and {note}.

middles:
  - The palate is {adjective}, with {flavor} and a trace of {note}.
  - Its {texture} feel {adjective} around a core of {flavor}.
  - Air brings out {flavor}, then {flavor}.
  - '{adjective} {texture} carry the {flavor} through the middle.'
  - There is {note} behind the {flavor}, and the {texture} are {adjective}.
  - It ends on {flavor}, {adjective} to the last.
  - A streak of {note} runs into the {adjective} finish.
  - '{making}, it tastes of {flavor} and {flavor}.'

designations: [Reserve, Estate, Old Vines, Hillside, First Press, North Block]

winery_names: [Amber, Copper, Heron, Juniper, Lantern, Meadow, Otter, Quarry, Thistle,
  Willow]

winery_kinds: [Ridge, Creek, Hollow, Terrace, Gate, Bend, Cellars, Bluff]

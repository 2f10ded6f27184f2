# The words of the masks in masks.py.

# Varieties whose name is also an everyday word in a tasting note. They are not masked.
ordinary_words: [Apple, Carmine, Chancellor, Concord, Côt, Debit, Diamond, Melon, Mission,
  Niagara, Other, Regent, Rosé, Symphony]

grape_parts: [Alexandria, Avola, Bianco, Blanc, Blanca, Blanco, Bouschet, Canelli, Cappuccio,
  Chenin, Foch, Franc, Franca, Fumé, Gialla, Giallo, Grigio, Gris, Grosso, Grüner, Manseng,
  Mascalese, Meunier, Nacional, Nerello, Nero, Noir, Ottonel, Pinot, Plavac, Prugnolo,
  Ribolla, Roriz, Seyval, Sirah, Thurgau, Tinta, Tinto, Troia, Ugni, Verdot, Ximénez,
  Bordeaux-style, Bordeaux-style blend, Bordeaux blend, Rhône-style, Rhône-style blend,
  Rhône blend]

# With the commonest misspellings.
grape_nicknames: [Cab, Chard, CS, Gewürz, Gewurtz, Gewurtztraminer, Gewuerztraminer, Gruener,
  GSM, GV, PG, PN, PX, Petit Sirah, Petit Syrah, PV, Sangio, Sauv, Sav, SB, Sem, Zin,
  Zinny, Sangioveto, Chardophile, Gewürzy, Pinotesque, Pinotphile, Zinfanatic, Caberent,
  Chardonay, Chardonnnay, Sauvigon, Sauvingon, Viogner, Zinfandal]

countries: [Albania, Albanian, Argentina, Argentine, Argentinean, Argentinian, Armenia,
  Armenian, Australia, Australian, Aussie, Oz, Down Under, Austria, Austrian, Bosnia and
    Herzegovina, Bosnia, Bosnian, Herzegovina, Brazil, Brazilian, Bulgaria, Bulgarian,
  Canada, Canadian, Chile, Chilean, China, Chinese, Croatia, Croatian, Cyprus, Cypriot,
  Czech Republic, Czechia, Czech, Egypt, Egyptian, England, English, Britain, British,
  UK, France, French, Frenchman, Georgia, Georgian, Germany, German, Germanic, Greece,
  Greek, Hungary, Hungarian, India, Indian, Israel, Israeli, Italy, Italian, Italia, Japan,
  Japanese, Lebanon, Lebanese, Lithuania, Lithuanian, Luxembourg, North Macedonia, Macedonia,
  Macedonian, Mexico, Mexican, Moldova, Moldovan, Montenegro, Montenegrin, Morocco, Moroccan,
  New Zealand, New Zealander, NZ, Peru, Peruvian, Portugal, Portuguese, Romania, Romanian,
  Serbia, Serbian, Slovakia, Slovak, Slovakian, Slovenia, Slovene, Slovenian, South Africa,
  South African, South Korea, South Korean, Korea, Korean, Spain, Spanish, Spaniard, Switzerland,
  Swiss, Tunisia, Tunisian, Turkey, Turkish, Ukraine, Ukrainian, Uruguay, Uruguayan, United
    States, United States of America, USA, America, American]

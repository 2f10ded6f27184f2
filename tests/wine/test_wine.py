import hashlib

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import MultinomialNB

from sommelier.text.mask import mentions
from sommelier.wine.demo import demo_reviews
from sommelier.wine.masks import country_mask, grape_mask, price_mask, score_mask
from sommelier.wine.varieties import canonical_name, color_of, known_varieties

BAND_STARTS = [83, 87, 90, 94, 98]


@pytest.fixture(scope="module")
def demo():
    return demo_reviews()


@pytest.mark.parametrize(
    ("variety", "color", "canonical"),
    [
        (" SHIRAZ ", "red", "Syrah"),
        ("pinot  grigio", "white", "Pinot Gris"),
        ("Gruner Veltliner", "white", "Grüner Veltliner"),
        ("Rosado", "rosé", "Rosé"),
        ("Prosecco", "sparkling", "Glera"),
        ("White Port", "fortified", "White Port"),
        ("Shiraz-Viognier", "red", "Syrah-Viognier"),
        ("Chardonnay Weissburgunder", "white", "Chardonnay-Pinot Blanc"),
        ("Viognier-Syrah", None, "Viognier-Syrah"),
        ("Apple", None, "Apple"),
        ("Merlot Surprise", None, "Merlot Surprise"),
    ],
)
def test_varieties(variety, color, canonical):
    assert (color_of(variety), canonical_name(variety)) == (color, canonical)


def test_a_synonym_leads_to_a_final_name_of_the_same_colour():
    for variety in known_varieties().values():
        assert canonical_name(variety.canonical) == variety.canonical
        assert color_of(variety.canonical) == color_of(variety.name)


@pytest.mark.parametrize(
    ("mask", "text", "expected"),
    [
        (score_mask, "91–93. Barrel sample. Firm.", "Firm."),
        (score_mask, "98-100 Barrel sample. Firm.", "Firm."),
        (score_mask, "Barrel sample: 90—92. Firm.", "Firm."),
        (score_mask, "85-87 Firm.", "Firm."),
        (score_mask, "91 Firm.", "Firm."),
        (score_mask, "A 90-point wine, once rated 88, now 92 points.", "A wine, once, now."),
        (score_mask, "Drink 2022–2030; 85% Merlot, 80-20 mix, 80–90% new, 80-90-year-old.", None),
        (score_mask, "100 cases at $85-90, tasted as a barrel sample in 1989-90.", None),
        (grape_mask, "This Cab-based Bordeaux-style Red Blend beats Zins.", "This based beats."),
        (
            grape_mask,
            "A rosé, a Gewurz and this Petite smell of rose.",
            "A, a and this smell of rose.",
        ),
        (grape_mask, "A petite white blend of melon", "A petite of melon"),
        (grape_mask, "A red, white or orange; a blend of apple and roses on a mission.", None),
        (country_mask, "French oak, the U.S. and South Africa's best", "oak, the and best"),
        (country_mask, "It gives us kiwi from Napa.", None),
        (price_mask, "At $15, 12 dollars, €9.50, 8€ or twenty-five bucks, buy.", "At or, buy."),
        (price_mask, "A $10–$15 wine, a ten-buck treat", "A wine, a treat"),
        (price_mask, "Bang for the buck: 15 months, ten European barrels.", None),
    ],
)
def test_masks(mask, text, expected):
    assert mask().transform([text]) == [expected or text]


def test_real_reviews_are_covered(real_data):
    reviews = pd.read_csv(real_data / "winemag-130k-head.csv").dropna(subset=["variety", "country"])
    assert reviews["variety"].map(color_of).notna().mean() > 0.999
    for mask, column, everyday in [
        (grape_mask, "variety", "Rosé|Melon"),
        (country_mask, "country", "US"),
    ]:
        rows = reviews[~reviews[column].str.fullmatch(everyday)]
        assert mentions(rows["description"], rows[column]).sum() > 20
        assert not mentions(mask().transform(rows["description"]), rows[column]).any()


def test_the_demo_is_the_same_everywhere(demo):
    content = demo.to_csv(lineterminator="\n").encode()
    assert hashlib.sha256(content).hexdigest()[:16] == "d3c661ae6f01c6b8"
    assert not demo.equals(demo_reviews(seed=1))


def test_the_demo_gives_every_filter_and_target_work(demo):
    distinct = demo.drop_duplicates("description")
    assert distinct["description"].str.lower().nunique() < len(distinct) < len(demo)
    sizes = distinct["variety"].value_counts()
    assert sizes.min() < 200 <= sizes.median()
    long = distinct[distinct["description"].str.len() > 140]
    assert len(long) < len(distinct) and (long["variety"].value_counts() >= 500).sum() >= 3
    popular = distinct[distinct["variety"].map(sizes) >= 200]
    bands = np.bincount(np.digitize(popular["points"], BAND_STARTS))
    assert len(bands) == 6 and 15 <= bands[-1] == bands.min()
    assert set(demo["variety"].map(color_of)) == {"red", "white", "rosé", "sparkling", "fortified"}
    assert demo["variety"].map(canonical_name).nunique() < demo["variety"].nunique()
    assert 0 < demo["price"].isna().mean() < 0.2


@pytest.mark.parametrize("mask", [score_mask, grape_mask, country_mask, price_mask])
def test_some_demo_texts_give_their_label_away(demo, mask):
    texts = [text for text in demo["description"][:1000] if "  " not in text]
    assert 0.01 < np.mean(np.array(mask().transform(texts)) != texts) < 0.5


def test_the_demo_is_neither_hopeless_nor_trivial(demo):
    counts = CountVectorizer().fit_transform(grape_mask().transform(demo["description"]))
    for labels in (demo["variety"], demo["country"], np.digitize(demo["points"], BAND_STARTS)):
        accuracy = cross_val_score(MultinomialNB(), counts, labels, cv=2).mean()
        assert pd.Series(labels).value_counts(normalize=True).max() + 0.05 < accuracy < 0.9

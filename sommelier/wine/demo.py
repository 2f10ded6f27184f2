"""Synthetic reviews, so that everything runs with nothing to download."""

import random
import re
from bisect import bisect
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd
import yaml

Item = TypeVar("Item")
Style = dict[str, Any]

_BAND_STARTS = (83, 87, 90, 94, 98)
_COPIES = 180
_SLOT = re.compile(r"\{(\w+)\}")
_A_BEFORE_VOWEL = re.compile(r"\b([Aa]) (?=[aeiouAEI])")


class _Dice:
    """Uses only `random()` and arithmetic, whose results Python keeps the same everywhere."""

    def __init__(self, seed: int) -> None:
        self.roll = random.Random(seed).random

    def chance(self, probability: float) -> bool:
        return self.roll() < probability

    def pick(self, items: Sequence[Item]) -> Item:
        return items[int(self.roll() * len(items))]

    def noise(self, spread: float) -> float:
        """Bell-shaped, with `spread` as its standard deviation."""
        return (self.roll() + self.roll() + self.roll() - 1.5) * 2 * spread


def demo_reviews(seed: int = 0) -> pd.DataFrame:
    """About 6,000 made-up reviews in Kaggle's columns, with duplicates and leaked labels."""
    dice = _Dice(seed)
    reviews = [_review(dice, style) for style in _phrases()["styles"] for _ in range(style["rows"])]
    reviews += [_copy(dice, dice.pick(reviews)) for _ in range(_COPIES)]
    return pd.DataFrame(sorted(reviews, key=lambda _: dice.roll()))


@cache
def _phrases() -> dict[str, Any]:
    return yaml.safe_load(Path(__file__).with_name("demo.yaml").read_bytes())


def _review(dice: _Dice, style: Style) -> dict[str, Any]:
    phrases, country = _phrases(), dice.pick(style["countries"])
    province, _, region = dice.pick(phrases["origins"][country]["places"]).partition("/")
    points = 98 + int(dice.roll() * 3) if dice.chance(0.007) else round(88.3 + dice.noise(3.4))
    points = max(points, 80)
    prestige = max(points - 78 + dice.noise(2.5), 0)
    price = round(6 + prestige * prestige * (0.12 + 0.2 * dice.roll()))
    return {
        "country": country,
        "description": _description(dice, style, country, points, price),
        "designation": dice.pick(phrases["designations"]) if dice.chance(0.6) else None,
        "points": points,
        "price": None if dice.chance(0.07) else float(price),
        "province": province,
        "region_1": region or None,
        "region_2": region if country == "US" else None,
        "variety": style["variety"],
        "winery": f"{dice.pick(phrases['winery_names'])} {dice.pick(phrases['winery_kinds'])}",
    }


def _description(dice: _Dice, style: Style, country: str, points: int, price: int) -> str:
    phrases = _phrases()

    def for_quality(ladder: Sequence[Sequence[str]]) -> str:
        return dice.pick(ladder[bisect(_BAND_STARTS, points + 0.5 + dice.noise(2.8))])

    def flavor() -> str:
        like = dice.pick(phrases["styles"]) if dice.chance(0.2) else style
        return dice.pick(
            like["flavors"] if dice.chance(0.35) else phrases["flavors"][like["color"]]
        )

    def note() -> str:
        like = country if dice.chance(0.55) else dice.pick(list(phrases["origins"]))
        return dice.pick(phrases["origins"][like]["notes"])

    def wine() -> str:
        name = style["variety"] if dice.chance(0.25) else dice.pick(("wine", "bottling", "release"))
        return f"{phrases['origins'][country]['adjective']} {name}" if dice.chance(0.1) else name

    slots: dict[str, Callable[[], str]] = {
        "adjective": lambda: for_quality(phrases["adjectives"]),
        "flavor": flavor,
        "note": note,
        "wine": wine,
        "texture": lambda: dice.pick(phrases["textures"][style["color"]]),
        "making": lambda: dice.pick(phrases["making"][bisect((20, 45), price + dice.noise(6))]),
    }
    count = 1 if dice.chance(0.08) else round(2.8 + (points - 88) / 8 + dice.noise(0.5))
    middles = sorted(phrases["middles"], key=lambda _: dice.roll())[: max(count, 1)]
    templates = [dice.pick(phrases["openings"]), *middles]
    sentences = [_fill(template, slots) for template in templates]
    if dice.chance(0.5):
        sentences.append(f"{for_quality(phrases['verdicts'])}.")
    if dice.chance(0.04):
        sentences.append(dice.pick((f"It sells for ${price}.", f"Expect to pay {price} dollars.")))
    if dice.chance(0.04) and 80 < points < 100:
        sentences.insert(0, f"{points - 1}–{points + 1}. Barrel sample.")
    text = " ".join(sentence[0].upper() + sentence[1:] for sentence in sentences)
    return _A_BEFORE_VOWEL.sub(r"\1n ", text)


def _fill(template: str, slots: dict[str, Callable[[], str]]) -> str:
    used: list[str] = []

    def fresh(slot: re.Match[str]) -> str:
        while (phrase := slots[slot[1]]()) in used:
            pass
        used.append(phrase)
        return phrase

    return _SLOT.sub(fresh, template)


def _copy(dice: _Dice, review: dict[str, Any]) -> dict[str, Any]:
    """The same review again, sometimes retyped with other spacing, case or punctuation."""
    text = review["description"]
    retyped = (text, text, text.replace(". ", ".  "), text.lower(), text.removesuffix("."))
    return review | {"description": dice.pick(retyped)}

"""Preparing small tables as a run would."""

from dataclasses import replace
from string import ascii_lowercase

import numpy as np
import pandas as pd

from sommelier.config.building import build
from sommelier.config.catalogue import Catalogue
from sommelier.config.planning import plan
from sommelier.data.preparation import prepare
from sommelier.data.rows import Rows
from sommelier.leaks.twins import Texts
from sommelier.text.mask import Mask

OWN = ["data=file", "data.path=own.csv"]


def dataset(*arguments, columns=()):
    (job,) = plan([*arguments, "model=majority"], Catalogue(), multirun=False)
    recipe = replace(build(job).recipe, columns=columns)
    return prepare(recipe, Rows(recipe.source, recipe.source.read()))


def labels_of(*arguments):
    (job,) = plan([*OWN, *arguments, "model=majority"], Catalogue(), multirun=False)
    recipe = build(job).recipe
    return recipe.target.labels(Rows(recipe.source, recipe.source.read()))


def table(extra=(), name="own.csv", count=20, **columns):
    rows = [(f"text number {n}", "ab"[n % 2]) for n in range(count)] + list(extra)
    pd.DataFrame(rows, columns=["text", "label"]).assign(**columns).to_csv(name, index=False)


def reasons(prepared):
    return dict(zip(prepared.dropped["row"], prepared.dropped["reason"], strict=True))


def used(prepared):
    (part,) = prepared.folds
    return prepared.rows.iloc[sorted([*part.train, *part.validation, *part.test])]


def write(name="own.csv", **columns):
    pd.DataFrame(columns).to_csv(name, index=False)


def sentences(count, words=12, seed=0):
    """Texts of made-up words, which have nothing in common."""
    letters = np.random.default_rng(seed).choice(list(ascii_lowercase), (count, words, 5))
    return [" ".join(map("".join, text)) for text in letters]


def families(texts):
    """A code for each text, shared by near-twins."""
    texts, every = Texts(pd.Series(texts)), np.ones(len(texts), dtype=bool)
    texts.apply(Mask(), every)
    texts.find_families(every, np.zeros(len(every), dtype=int))
    return texts.families

"""From a source to a dataset: drop duplicates, filter, label, mask, split."""

import hashlib
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from sommelier.data import refusals
from sommelier.data.audit import audit
from sommelier.data.dataset import Dataset
from sommelier.data.filters import RowFilter
from sommelier.data.folding import equality_ids, fold_text, unify_spellings
from sommelier.data.ledger import Ledger
from sommelier.data.rows import Rows
from sommelier.data.sources import Source
from sommelier.data.splits import (
    NO_ROWS,
    CrossValidation,
    FileOrder,
    Fold,
    Positions,
    Split,
    Strata,
)
from sommelier.data.targets import Target
from sommelier.support.options import Options
from sommelier.tasks import Classes
from sommelier.text.mask import Mask


class Rules(Options):
    drop_duplicates: bool = True
    mask_label: bool = True
    fit_on_train: bool = True
    group_near_twins: bool = True

    @property
    def off(self) -> list[str]:
        """`group_near_twins` counts only where it would have mattered: see `Dataset.rules_off`."""
        return [name for name, on in self if not on and name != "group_near_twins"]


@dataclass(frozen=True)
class Recipe:
    source: Source
    filter: RowFilter
    target: Target
    split: Split
    rules: Rules
    columns: tuple[str | int, ...] = ()


def prepare(recipe: Recipe, rows: Rows) -> Dataset:
    labels = recipe.target.labels(rows)
    frame = pd.DataFrame({"row": rows.origins["row"], "text": rows.texts, "true": labels.names})
    folded = [fold_text(text) for text in rows.texts.tolist()]
    frame["twin"] = equality_ids(folded)
    frame["template"] = equality_ids(text.translate(None, b"0123456789") for text in folded)
    if labels.values is not None:
        frame["value"] = labels.values
    if recipe.source.group is not None:
        names = unify_spellings(rows.column(recipe.source.group, "data.group"))
        frame["group"] = names.where(names != "", " " + frame.index.astype(str))

    ledger = Ledger(len(frame))
    ledger.drop((rows.texts == "") & rows.splittable, "no text")
    recipe.filter.select(rows, ledger)
    if recipe.rules.drop_duplicates:
        # An unlabelled copy never displaces a labelled one.
        spare = (labels.names == "") & frame["twin"].isin(frame["twin"][labels.names != ""])
        copies = ledger.repeats(frame["twin"], rows.splittable & ~spare.to_numpy()) | spare
        ledger.drop(copies & rows.splittable, "duplicate text")
    recipe.filter.thin(rows, ledger)
    ledger.drop(labels.names == "", labels.unlabelled)
    refusals.check_labels(labels, rows, ledger)

    names = sorted(labels.names[ledger.kept].unique())
    mask = recipe.target.mask(names) if recipe.rules.mask_label else Mask()
    frame["masked"] = mask.transform(rows.texts.tolist())
    _separate(recipe, rows, frame, ledger)
    small = ledger.class_sizes(labels.names, rows.splittable) < recipe.split.min_class_rows
    if not rows.of("test").any():
        ledger.drop(small & rows.splittable, "class too small to split (split.min_class_rows)")
    refusals.check_remaining(labels, rows, ledger)

    groups = pd.factorize(frame["group"])[0] if "group" in frame else None
    strata = Strata(pd.factorize(labels.names)[0], groups)
    folds = _divide(recipe.split, rows, frame, strata, ledger)
    refusals.check_folds(folds, labels, recipe.split)

    frame["id"] = _ids(frame["masked"], folds)
    notes = [note for table in rows.tables.values() for note in table.notes]
    if isinstance(recipe.split, CrossValidation) and len(folds) < recipe.split.folds:
        notes.append(
            f"Only {len(folds)} of {recipe.split.folds} folds could be made: "
            "the rows or groups are too few, or the groups too uneven."
        )
    present = set(labels.names[ledger.kept].unique())
    return Dataset(
        rows=frame.drop(columns=["twin", "template"]),
        folds=folds,
        whole=_whole(folds, recipe.split, strata),
        strata=strata,
        task=Classes([n for n in labels.order or names if n in present], labels.order is not None),
        columns=pd.DataFrame(index=frame.index),
        mask=mask,
        layout=rows.layout,
        counts=ledger.counts(),
        dropped=ledger.dropped(rows.origins),
        notes=notes,
        rules_off=recipe.rules.off,
        audit=audit(frame, folds, recipe.rules.fit_on_train),
        texts_digest=_digest(frame["masked"]),
        test_digest=_scored_digest(frame, np.concatenate([fold.test for fold in folds])),
        validation_digest=_scored_digest(frame, held) if len(held := folds[0].validation) else None,
    )


def _separate(recipe: Recipe, rows: Rows, frame: pd.DataFrame, ledger: Ledger) -> None:
    """Drop the rows that would still put a text, or a group, on both sides."""
    shared = {"group": frame["group"]} if "group" in frame else {}
    if recipe.rules.drop_duplicates:
        seen = equality_ids(map(fold_text, frame["masked"].tolist()))
        ledger.drop(ledger.repeats(seen, rows.splittable), "duplicate text once masked")
        shared |= {"twin": frame["twin"], "twin once masked": pd.Series(seen)}
    for kind, keys in shared.items():
        in_test, in_validation = (keys.isin(keys[rows.of(p)]) for p in ("test", "validation"))
        ledger.drop(in_test & ~rows.of("test"), f"{kind} in the test file")
        ledger.drop(in_validation & rows.splittable, f"{kind} in the validation file")


def _divide(
    split: Split, rows: Rows, frame: pd.DataFrame, strata: Strata, ledger: Ledger
) -> list[Fold]:
    own, validation, test = (
        np.flatnonzero(ledger.kept & rows.of(part)) for part in ("data", "validation", "test")
    )
    cut_by = strata
    if isinstance(split, FileOrder):
        within = rows.source.category if split.within is None else split.within
        cut_by = Strata(pd.factorize(unify_spellings(rows.column(within, "split.within")))[0])
    folds = split.divide(own, cut_by, Fold(NO_ROWS, validation, test))
    if split.drop_twins:
        twin = frame["twin"].to_numpy()
        folds = [_without_twins(fold, twin, ledger) for fold in folds]
    folds = [replace(f, train=strata.sample(f.train, split.train_rows, split.seed)) for f in folds]
    used = np.concatenate([part for f in folds for part in (f.train, f.validation, f.test)])
    ledger.drop(~frame.index.isin(used), "beyond split.train_rows")
    return folds


def _whole(folds: list[Fold], split: Split, strata: Strata) -> Fold:
    if len(folds) == 1:
        return folds[0]
    rows = np.sort(np.concatenate([each.test for each in folds]))
    return Fold(strata.sample(rows, split.train_rows, split.seed), NO_ROWS, NO_ROWS)


def _without_twins(fold: Fold, twin: np.ndarray, ledger: Ledger) -> Fold:
    leaked = np.isin(twin, twin[fold.train])
    leaked[fold.train] = False
    ledger.drop(leaked, "twin of a training row (split.drop_twins)")
    return Fold(
        fold.train, fold.validation[~leaked[fold.validation]], fold.test[~leaked[fold.test]]
    )


def _ids(texts: pd.Series, folds: list[Fold]) -> np.ndarray:
    """A hash of each text. Its copies are numbered apart, the scored ones first."""
    turn = np.full(len(texts), 2)
    for fold in folds:
        turn[fold.validation], turn[fold.test] = 1, 0
    hashes = pd.util.hash_pandas_object(texts, index=False).iloc[np.argsort(turn, kind="stable")]
    copy = hashes.groupby(hashes).cumcount().astype(np.uint64)
    return (hashes + copy).sort_index().to_numpy().view(np.int64)


def _scored_digest(frame: pd.DataFrame, positions: Positions) -> str:
    """Identifies scored rows by what a model is given and must answer, in order."""
    scored = frame.iloc[positions]
    return _digest(scored["masked"] + "\x1f" + scored["true"])


def _digest(cells: pd.Series) -> str:
    sha = hashlib.sha256(cells.str.len().to_numpy(dtype=np.int64).tobytes())
    sha.update("".join(cells.tolist()).encode())
    return sha.hexdigest()[:32]

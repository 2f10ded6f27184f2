"""From a source to a dataset: drop duplicates, filter, label, mask, split."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from sommelier.data import refusals
from sommelier.data.answers import answers_in
from sommelier.data.dataset import Dataset
from sommelier.data.filters import RowFilter
from sommelier.data.folding import unify_spellings
from sommelier.data.identity import main_text, row_ids, scored_digest, split_keys
from sommelier.data.ledger import Ledger
from sommelier.data.rows import Rows
from sommelier.data.sources import Column, Part, Source
from sommelier.data.splits import CrossValidation, Split
from sommelier.data.strata import NO_ROWS, Fold, Positions, Strata
from sommelier.data.targets import Target
from sommelier.errors import SommelierError, first_few
from sommelier.leaks.audit import audit
from sommelier.leaks.near_twins import joined
from sommelier.leaks.twins import Texts
from sommelier.support.digests import array_digest, digest
from sommelier.support.notation import kind_of
from sommelier.support.options import Options
from sommelier.tasks.outcomes import kept_name, widen_intervals
from sommelier.text.mask import Mask

_PARTS: tuple[Part, ...] = ("data", "validation", "test")
_NO_TEXT, _DUPLICATE = "no text", "duplicate text"


class Rules(Options):
    drop_duplicates: bool = True
    mask_label: bool = True
    fit_on_train: bool = True
    check_columns: bool = True

    @property
    def off(self) -> list[str]:
        return [name for name, on in self if not on]


@dataclass(frozen=True)
class Recipe:
    source: Source
    filter: RowFilter
    target: Target
    split: Split
    rules: Rules
    columns: tuple[Column, ...] = ()
    """The other columns that features read."""
    answers: Column | None = None
    """The column that model=answers reads."""


def prepare(recipe: Recipe, rows: Rows) -> Dataset:
    return _Preparation(recipe, rows).run()


class _Preparation:
    def __init__(self, recipe: Recipe, rows: Rows) -> None:
        self.recipe, self.rows, self.rules, self.split = recipe, rows, recipe.rules, recipe.split
        self.labels = recipe.target.labels(rows)
        self.codes = np.where(self.labels.known, self.labels.codes, -1)
        self.notes = [*rows.notes, *filter(None, [self.labels.note])]
        self.times = self.split.times(rows)
        self.ledger = Ledger(len(rows.texts), self.times)
        self.kept_apart = np.zeros(len(rows.texts), bool)
        self.main_column, typed = main_text(rows) or ("", rows.texts)
        self.texts = Texts(typed)
        self.group_names = self.groups = None
        if recipe.source.group is not None:
            self.group_names = unify_spellings(rows.column(recipe.source.group, "data.group"))
            codes = pd.factorize(self.group_names)[0]
            alone = len(codes) + np.arange(len(codes))
            self.groups = np.where(self.group_names != "", codes, alone)

    def run(self) -> Dataset:
        rows, labels, ledger, split = self.rows, self.labels, self.ledger, self.split
        self._choose_rows()
        strata = self._strata(self.groups)
        given = Fold(*(np.flatnonzero(ledger.kept & rows.of(part)) for part in _PARTS))
        task, folds = labels.task(ledger.kept, with_named=True), [given]
        if enough := not labels.named or len(given.train) >= 2 * len(task.classes):
            folds = split.divide(given.train, split.strata(rows, strata), given)
            self.notes += split.notes(folds)
        folds = [self._separated(fold) for fold in folds]
        refusals.check_remaining(labels, rows, ledger)
        test, validation = np.concatenate([fold.test for fold in folds]), folds[0].validation
        frame = self._frame(test, validation, strata)
        test_digest, validation_digest = (
            scored_digest(self.texts, labels.true, parts, in_order=name in rows.tables)
            for name, parts in (("test", [f.test for f in folds]), ("validation", [validation]))
        )
        if self.main_column:
            folds, strata = self._switch_to_read_texts(folds, strata)

        usable = np.flatnonzero(ledger.kept)
        whole = Fold(usable, NO_ROWS, NO_ROWS) if len(folds) > 1 else self._every_class(folds[0])
        columns = self._columns(whole.train)
        whole, *folds = (self._limited(fold, strata) for fold in (whole, *folds))
        used = np.concatenate([whole.train, *(fold.train for fold in folds), test, validation])
        limit = "per_class" if split.per_class else "train_rows"
        ledger.drop(~ledger.marked(used), f"beyond split.{limit}")
        if enough:
            refusals.check_folds(folds, labels, split)
        texts, first = self.texts, np.concatenate([folds[0].train, folds[0].scored])
        sides, on_train = [(fold.train, fold.test) for fold in folds], self.rules.fit_on_train
        cells = [pd.util.hash_pandas_object(own).to_numpy() for _, own in columns.items()]
        task = labels.task(ledger.kept, with_named=True)
        if self.recipe.answers is not None:
            columns["answer"] = answers_in(rows, self.recipe.answers, self.recipe.target, task)
        return Dataset(
            rows=frame.assign(masked=texts.masked),
            folds=folds,
            whole=whole,
            strata=strata,
            set_aside=np.flatnonzero(ledger.disputed(self.codes)),
            kept_apart=np.flatnonzero(self.kept_apart & (texts.masked != "")),
            unlabelled=np.flatnonzero(ledger.dropped_for(*labels.left_out) & rows.splittable),
            times=self.times,
            task=task,
            descriptions=labels.named,
            columns=columns,
            is_one_file=len(rows.tables) == 1,
            mask=self.mask,
            layout=rows.layout,
            counts=ledger.counts(),
            dropped=ledger.dropped(rows.origins),
            notes=list(dict.fromkeys(self.notes)),
            rules_off=self.rules.off,
            audit=audit(texts, labels.true, self.codes, self.groups, sides, first, on_train),
            seen=texts.seen,
            texts_digest=digest([array_digest(each) for each in (texts.ids, *cells)]),
            test_digest=test_digest,
            validation_digest=validation_digest if len(validation) else None,
        )

    def _choose_rows(self) -> None:
        recipe, rows, labels, ledger = self.recipe, self.rows, self.labels, self.ledger
        texts, own = self.texts, rows.splittable
        recipe.filter.select(rows, ledger)
        if self.times is not None:
            ledger.drop(self.times.isna(), "no date (split.column)")
        ledger.drop((texts.typed == "") & own, _NO_TEXT)
        if self.rules.drop_duplicates:
            ledger.drop_twins(texts.twins, self.codes, own, _DUPLICATE)
        recipe.filter.thin(rows, texts.typed, ledger)
        for reason, marked in labels.left_out.items():
            ledger.drop(marked, reason)
        if labels.kind.exclusive and self.split.min_class_rows > 1:
            small = ledger.class_sizes(labels.true, own) < self.split.min_class_rows
            ledger.drop(small & own, "class too small (split.min_class_rows)")
        refusals.check_labels(labels, rows, ledger)

        names = sorted(labels.task(ledger.kept, with_named=True).classes)
        self.mask = recipe.target.mask(names) if self.rules.mask_label else Mask()
        self._apply_mask()
        if self.rules.drop_duplicates:
            ledger.drop_twins(texts.masked_twins, self.codes, own, f"{_DUPLICATE} once masked")
        refusals.check_remaining(labels, rows, ledger)
        if len(outvoted := np.flatnonzero(ledger.outvoted(self.codes))):
            winners, true = ledger.kept_twin[outvoted], labels.true
            self.notes.append(
                f"{len(set(winners)):,} of the distinct texts occur with different labels. Each "
                "keeps its commonest, or the later on a tie: row "
                f'{rows.origins["row"][winners[0]]} keeps "{true[winners[0]]}" over '
                f'"{true[outvoted[0]]}".'
            )

    def _apply_mask(self) -> None:
        needed = self.ledger.kept | self.kept_apart | self.ledger.disputed(self.codes)
        self.texts.apply(self.mask, needed | (not self.rules.fit_on_train))

    def _strata(self, groups: np.ndarray | None) -> Strata:
        """The strata to split by. Families of near-twins are found here, and joined to `groups`."""
        kept = self.ledger.kept
        codes = np.zeros(len(kept), dtype=np.intp)
        codes[kept] = self.labels.strata(kept)
        self.texts.find_families(kept, codes)
        # As one stratum, one-row classes are tested at their share, like new classes to come.
        if (alone := kept & (np.bincount(codes, kept)[codes] == 1)).sum() >= 5:
            codes[alone] = codes.max() + 1
        if self.rules.drop_duplicates:
            both = self.texts.families if groups is None else joined(groups, self.texts.families)
            fits = groups is None or np.bincount(both, kept).max() < kept.sum() / 3
            groups = both if fits else groups
        return Strata(codes, groups, split_keys(self.texts, kept, self.group_names))

    def _separated(self, fold: Fold) -> Fold:
        """The fold without the rows that share a group or a twin with a row of a later part."""
        validation = self._unlike(fold.validation, fold.test, "test")
        train = self._unlike(self._unlike(fold.train, fold.test, "test"), validation, "validation")
        if not self.split.drop_twins:
            return Fold(train, validation, fold.test)
        twins = self.texts.twins
        leaked = pd.Index(twins).isin(twins[train]) & ~self.ledger.marked(train)
        self.ledger.drop(leaked, "twin of a training row (split.drop_twins)")
        return Fold(train, *(rows[~leaked[rows]] for rows in (validation, fold.test)))

    def _unlike(self, rows: Positions, scored: Positions, part: str) -> Positions:
        """Those of `rows` that share no group, twin or near-twin with `scored`."""
        texts, keys = self.texts, {} if self.groups is None else {"group": self.groups}
        if self.rules.drop_duplicates:
            keys |= {"twin": texts.twins, "twin once masked": texts.masked_twins}
            keys |= {"near-twin": texts.families}
        place = f"the {part} {'file' if part in self.rows.tables else 'rows'}"
        for kind, codes in keys.items():
            leaked = pd.Series(codes[rows]).isin(codes[scored])
            if kind == "near-twin" and leaked.any():  # one chain must not empty a class
                lost = leaked.groupby(self.codes[rows]).transform("mean")
                leaked &= (lost <= 0.8) | (np.bincount(codes)[codes[rows]] < 5)
            if not isinstance(self.split, CrossValidation):  # there, the row serves other folds
                self.ledger.drop(self.ledger.marked(rows[leaked]), f"{kind} in {place}")
                self.kept_apart[rows[leaked]] = not kind.startswith("twin")
            rows = rows[~leaked]
        return rows

    def _switch_to_read_texts(self, folds: list[Fold], strata: Strata) -> tuple[list[Fold], Strata]:
        """Keep the scored rows that the main text chose, and suit the training rows to data.text.

        A row that was dropped for an empty or repeated main text trains if it has more to read.
        """
        ledger, no_main = self.ledger, (self.texts.typed == "").to_numpy()
        texts = self.texts = Texts(self.rows.texts)
        twin = ledger.kept_twin.copy()
        trained = [ledger.marked(fold.train)[twin] | no_main for fold in folds]
        spare = ledger.dropped_for(_NO_TEXT, _DUPLICATE) & np.any(trained, axis=0)
        spare &= ~np.isin(texts.twins, texts.twins[ledger.kept])
        spare &= np.isin(self.codes, self.codes[ledger.kept])
        spare &= (texts.typed.str.len() > self.recipe.filter.longer_than).to_numpy()
        if self.times is not None:
            spare &= (self.times <= self.times.iloc[folds[0].train].max()).to_numpy()
        ledger.restore(spare)
        unscored = ~ledger.marked(np.concatenate([fold.scored for fold in folds]))
        ledger.drop((texts.typed == "") & unscored, _NO_TEXT)
        self._apply_mask()
        if self.rules.drop_duplicates:
            ledger.drop_twins(texts.masked_twins, self.codes, unscored, _DUPLICATE)
        strata = self._strata(None if strata.groups is None else strata.groups[twin])
        usable = ledger.kept & self.rows.splittable & (texts.typed != "").to_numpy()
        for place, (fold, own) in enumerate(zip(folds, trained, strict=True)):
            train = self._unlike(np.flatnonzero(own & usable), fold.test, "test")
            folds[place] = replace(fold, train=self._unlike(train, fold.validation, "validation"))
        self.notes.append(
            f'Test rows are chosen by "{self.main_column}", the main text of the table, so that '
            "runs on other columns share them. They are scored even where data.text is empty."
        )
        return folds, strata

    def _every_class(self, fold: Fold) -> Fold:
        """Move the held-out rows of classes that training lacks into training."""
        own = np.flatnonzero(
            (self.ledger.marked(fold.scored) | self.kept_apart) & self.rows.splittable
        )
        trained, held = (self.labels.task(rows).classes for rows in (fold.train, own))
        if self.split.train_rows or not (lacking := set(held) - set(trained)):
            return fold
        each = self.labels.true.iloc[own].explode()
        train = np.union1d(fold.train, each.index[each.isin(lacking)])
        self.ledger.restore(self.ledger.marked(train) & self.kept_apart)
        return Fold(train, *(np.setdiff1d(rows, train) for rows in (fold.validation, fold.test)))

    def _limited(self, fold: Fold, strata: Strata) -> Fold:
        """The fold with only the training rows that `split.train_rows` or `per_class` leaves."""
        size, labels, seed = self.split.per_class, self.labels, self.split.seed
        if size is None:
            train = strata.sample(fold.train, self.split.train_rows, seed)
        elif labels.kind.has_classes:
            each = labels.true.iloc[strata.shuffled(fold.train, seed)].explode().dropna()
            train = np.unique(each.index[each.groupby(each.to_numpy()).cumcount() < size])
            if few := sorted(name for name, count in each.value_counts().items() if count < size):
                self.notes.append(
                    f"Under {size:,} training rows (split.per_class): {first_few(few)}."
                )
        else:
            raise SommelierError(
                "A number has no classes for split.per_class. Use split.train_rows."
            )
        return replace(fold, train=train, left_out=np.setdiff1d(fold.train, train, True))

    def _columns(self, train: Positions) -> pd.DataFrame:
        rows, names = self.rows, self.recipe.columns
        cells = {str(name): rows.typed(name, "features.columns.names") for name in names}
        columns = pd.DataFrame(cells, index=rows.texts.index)
        if self.rules.check_columns:
            refusals.check_columns(columns, self.labels, rows, train)
        return columns

    def _frame(self, test: Positions, validation: Positions, strata: Strata) -> pd.DataFrame:
        """`Dataset.rows`, but for the masked text."""
        rows, labels = self.rows, self.labels
        ids = row_ids(self.texts, np.r_[test, validation])
        frame = rows.origins[["row"]].assign(id=ids, text=rows.texts, true=labels.true)
        for name in self.recipe.source.keep:
            is_date = kind_of(cells := rows.column(name, "data.keep")) == "local date"
            frame[kept_name(name)] = rows.typed(name, "data.keep") if is_date else cells
        if labels.values is not None:
            frame["value"] = labels.values
        units, names = strata.groups, self.group_names
        if units is not None and (names is not None or widen_intervals(units[test])):
            by_content = " " + frame["id"].astype(str)
            names = by_content if names is None else names.where(names != "", by_content)
            frame["group"] = names.groupby(units).transform("first")
        return frame

"""From a source to a dataset: drop duplicates, filter, label, mask, split."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from sommelier.data import families, refusals
from sommelier.data.audit import audit
from sommelier.data.columns import main_text
from sommelier.data.dataset import Dataset
from sommelier.data.filters import RowFilter
from sommelier.data.folding import unify_spellings
from sommelier.data.giveaways import feature_columns
from sommelier.data.ledger import Ledger
from sommelier.data.rows import Rows
from sommelier.data.sources import Column, Part, Source
from sommelier.data.splits import NO_ROWS, CrossValidation, Fold, Positions, Split, Strata
from sommelier.data.targets import Target
from sommelier.data.texts import Texts
from sommelier.errors import SommelierError, first_few
from sommelier.support.options import Options
from sommelier.tasks import Classes, Number
from sommelier.text.mask import Mask

_PARTS: tuple[Part, ...] = ("data", "validation", "test")
_NO_TEXT, _DUPLICATE, _MASKED_DUPLICATE = "no text", "duplicate text", "duplicate text once masked"


class Rules(Options):
    drop_duplicates: bool = True
    mask_label: bool = True
    fit_on_train: bool = True
    group_near_twins: bool = True
    """Off, rows are chosen as in format 1, by `data.text` alone and with emoticons ignored."""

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
    columns: tuple[Column, ...] = ()
    """The other columns that features read."""


def prepare(recipe: Recipe, rows: Rows) -> Dataset:
    return _Preparation(recipe, rows).run()


class _Preparation:
    """Works with two sets of texts, which are the same object in most runs.

    `read` is what the model reads: the columns of data.text. `main` is the table's main text, by
    which the scored rows are chosen, so that runs that read other columns share them.
    """

    def __init__(self, recipe: Recipe, rows: Rows) -> None:
        self.recipe, self.rows, self.rules, self.split = recipe, rows, recipe.rules, recipe.split
        self.labels = recipe.target.labels(rows)
        self.codes = np.where(self.labels.known, self.labels.codes, -1)
        self.notes = [*rows.notes, *filter(None, [self.labels.note])]
        self.times = self.split.times(rows)
        self.ledger = Ledger(len(rows.texts), self.times)
        self.keeps_families = self.rules.drop_duplicates and self.rules.group_near_twins
        self.main = self.read = Texts(rows.texts, self.rules.group_near_twins)
        if self.rules.group_near_twins and (found := main_text(rows)):
            self.main = Texts(found[1], emoticons=True)
            self.notes.append(
                f'Test rows are chosen by "{found[0]}", the main text of the table, so that runs '
                "on other columns share them."
            )
        self.group_names = self.groups = None
        if recipe.source.group is not None:
            self.group_names = unify_spellings(rows.column(recipe.source.group, "data.group"))
            codes = pd.factorize(self.group_names)[0]
            alone = len(codes) + np.arange(len(codes))
            self.groups = np.where(self.group_names != "", codes, alone)

    def run(self) -> Dataset:
        rows, labels, ledger = self.rows, self.labels, self.ledger
        self._choose_rows()
        strata = self._strata(self.main)
        given = self._separated(Fold(*(np.flatnonzero(ledger.kept & rows.of(p)) for p in _PARTS)))
        folds = self.split.divide(given.train, self.split.strata(rows, strata), given)
        if self.times is not None:
            folds = [self._separated(fold) for fold in folds]
        if self.split.drop_twins:
            folds = [self._without_scored_twins(fold) for fold in folds]
        if self.read is not self.main:
            folds = self._train_on_read_texts(folds)
            strata = self._strata(self.read, strata.families)
            folds = [replace(f, train=self._unlike_scored(self.read, f)) for f in folds]
        everything = np.flatnonzero(ledger.kept)
        folds = [replace(fold, train=self._limited(fold.train, strata)) for fold in folds]
        limit = "per_class" if self.split.per_class else "train_rows"
        used = np.concatenate([part for fold in folds for part in (fold.train, fold.scored)])
        whole = self._with_every_class(folds[0], strata)
        if len(folds) > 1:
            whole = Fold(self._limited(everything, strata), NO_ROWS, NO_ROWS)
        ledger.drop(~ledger.marked(np.concatenate([used, whole.train])), f"beyond split.{limit}")
        refusals.check_folds(folds, labels, self.split)
        return self._dataset(folds, whole, strata, ledger.marked(everything))

    def _choose_rows(self) -> None:
        recipe, rows, labels, ledger = self.recipe, self.rows, self.labels, self.ledger
        texts, own = self.main, rows.splittable
        ledger.drop((texts.typed == "") & own, _NO_TEXT)
        self._meet_conditions(ledger)
        if self.rules.drop_duplicates:
            ledger.drop_twins(texts.twins, self.codes, own, _DUPLICATE)
        recipe.filter.thin(rows, texts.typed, ledger)
        ledger.drop(~labels.known, labels.unlabelled)
        refusals.check_labels(labels, rows, ledger)

        names = sorted(labels.task(ledger.kept).classes)
        self.mask = recipe.target.mask(names) if self.rules.mask_label else Mask()
        texts.apply(
            self.mask, ledger.kept | self._disputed() | ~own | (not self.rules.fit_on_train)
        )
        if self.rules.drop_duplicates:
            ledger.drop_twins(texts.masked_twins, self.codes, own, _MASKED_DUPLICATE)
        for kind, keys in self._shared_keys(texts).items():
            in_validation, in_test = (pd.Index(keys).isin(keys[rows.of(p)]) for p in _PARTS[1:])
            ledger.drop(in_test & ~rows.of("test"), f"{kind} in the test file")
            ledger.drop(in_validation & own, f"{kind} in the validation file")
        if labels.kind is Classes and not rows.of("test").any():
            small = ledger.class_sizes(labels.true, own) < self.split.min_class_rows
            ledger.drop(small & own, "class too small (split.min_class_rows)")
        refusals.check_remaining(labels, rows, ledger)

    def _disputed(self) -> np.ndarray:
        """Mark the dropped copies of the texts that came with more than one label."""
        twin, known = self.ledger.kept_twin, self.labels.known
        outvoted = known & (self.codes != self.codes[twin])
        return (
            (self.ledger.marked(twin[outvoted]) & self.ledger.kept)[twin]
            & known
            & ~self.ledger.kept
        )

    def _meet_conditions(self, ledger: Ledger) -> None:
        self.recipe.filter.select(self.rows, ledger)
        if self.times is not None:
            ledger.drop(self.times.isna(), "no date (split.column)")

    def _shared_keys(self, texts: Texts) -> dict[str, np.ndarray]:
        """What two rows on different sides must not have in common."""
        keys = {} if self.groups is None else {"group": self.groups}
        if self.rules.drop_duplicates:
            keys |= {"twin": texts.twins, "twin once masked": texts.masked_twins}
        return keys

    def _strata(self, texts: Texts, together: np.ndarray | None = None) -> Strata:
        """Also finds the near-twins, whose families are merged with the groups and `together`."""
        kept = self.ledger.kept
        codes = np.zeros(len(kept), dtype=np.intp)
        codes[kept] = self.labels.strata(kept)
        codes[np.bincount(codes, kept)[codes] == 1] = codes.max() + 1
        texts.find_near_twins(kept, codes)
        if not self.keeps_families:
            return Strata(codes, self.groups)
        together = self.groups if together is None else together
        found = texts.near.families
        merged = found if together is None else families.merge(together, found, kept)
        return Strata(codes, self.groups, merged)

    def _separated(self, fold: Fold) -> Fold:
        """Where rows may not change sides, those that resemble later parts' rows are dropped."""
        validation = self._unlike(self.main, fold.validation, fold.test, "test")
        fold = replace(fold, validation=validation)
        return replace(fold, train=self._unlike_scored(self.main, fold))

    def _unlike_scored(self, texts: Texts, fold: Fold) -> Positions:
        train = self._unlike(texts, fold.train, fold.test, "test")
        return self._unlike(texts, train, fold.validation, "validation")

    def _unlike(self, texts: Texts, rows: Positions, scored: Positions, part: str) -> Positions:
        if not len(scored):
            return rows
        leaks = {k: np.isin(v[rows], v[scored]) for k, v in self._shared_keys(texts).items()}
        if self.keeps_families:
            leaks["near-twin"] = texts.near.to_drop(rows, scored)
        place = f"the {part} {'file' if part in self.rows.tables else 'rows'}"
        for kind, leaked in leaks.items():
            if not isinstance(self.split, CrossValidation):  # there, the row serves other folds
                self.ledger.drop(self.ledger.marked(rows[leaked]), f"{kind} in {place}")
        return rows[~np.any([*leaks.values()], axis=0)] if leaks else rows

    def _without_scored_twins(self, fold: Fold) -> Fold:
        twins = self.main.twins
        leaked = pd.Index(twins).isin(twins[fold.train]) & ~self.ledger.marked(fold.train)
        self.ledger.drop(leaked, "twin of a training row (split.drop_twins)")
        return Fold(fold.train, *(rows[~leaked[rows]] for rows in (fold.validation, fold.test)))

    def _train_on_read_texts(self, folds: list[Fold]) -> list[Fold]:
        """Keep the scored rows, and choose the training rows anew for the texts that are read."""
        ledger, read, main = self.ledger, self.read, self.main
        # Rows that lack a main text of their own may have one in the columns that are read.
        trial = Ledger(len(ledger.kept))
        spare = ledger.dropped_for(_NO_TEXT, _DUPLICATE, _MASKED_DUPLICATE) & self.labels.known
        trial.drop(~(ledger.kept | spare) | (spare & (read.typed == "")), "")
        self._meet_conditions(trial)
        self.recipe.filter.thin(self.rows, read.typed, trial)
        if self.labels.kind is Classes:
            spare &= np.isin(self.labels.codes, self.labels.codes[ledger.kept])
        spare &= trial.kept
        read.apply(
            self.mask, ledger.kept | spare | self._disputed() | (not self.rules.fit_on_train)
        )
        scored = ledger.marked(np.concatenate([fold.scored for fold in folds]))
        ledger.drop((read.typed == "") & ~scored, _NO_TEXT)
        if self.rules.drop_duplicates:
            ledger.drop(ledger.repeats(read.masked_twins, ~scored), _DUPLICATE)
            spare &= ~np.isin(read.masked_twins, read.masked_twins[ledger.kept])
            spare &= ~trial.repeats(read.masked_twins, spare)
        ledger.restore(spare)
        if self.times is not None:
            later = self.times > self.times.iloc[folds[0].train].max()
            ledger.drop(spare & later, "no main text of its own, and too late to train on")
        widened = []
        for fold in folds:
            unscored = np.isin(main.twins, main.twins[fold.train]) | (main.typed == "")
            train = (ledger.marked(fold.train) | (spare & unscored)) & (read.typed != "")
            widened.append(replace(fold, train=np.flatnonzero(train & ledger.kept)))
        trained = ledger.marked(np.concatenate([fold.train for fold in widened]))
        ledger.drop(spare & ~trained, "same main text as a row that does not train")
        return widened

    def _with_every_class(self, fold: Fold, strata: Strata) -> Fold:
        """Move the held-out rows of classes that training lacks into training."""
        own = fold.scored[self.rows.splittable[fold.scored]]
        trained, held = (self.labels.task(rows).classes for rows in (fold.train, own))
        if self.split.train_rows or not (lacking := set(held) - set(trained)):
            return fold
        each = self.labels.true.iloc[own].explode()
        train = self._limited(np.union1d(fold.train, each.index[each.isin(lacking)]), strata)
        return Fold(train, *(np.setdiff1d(rows, train) for rows in (fold.validation, fold.test)))

    def _limited(self, train: Positions, strata: Strata) -> Positions:
        """The training rows that `split.train_rows` or `split.per_class` leaves."""
        size, labels = self.split.per_class, self.labels
        if size is None:
            return strata.sample(train, self.split.train_rows, self.split.seed)
        if labels.kind is Number:
            raise SommelierError(
                "A number has no classes for split.per_class. Use split.train_rows."
            )
        each = labels.true.iloc[strata.shuffled(train, self.split.seed)].explode().dropna()
        counts = each.value_counts()
        if few := sorted(counts.index[counts < size]):
            self.notes.append(f"Under {size:,} training rows (split.per_class): {first_few(few)}.")
        return np.unique(each.index[each.groupby(each.to_numpy()).cumcount() < size])

    def _dataset(
        self, folds: list[Fold], whole: Fold, strata: Strata, usable: np.ndarray
    ) -> Dataset:
        rows, labels, main = self.rows, self.labels, self.main
        test, validation = np.concatenate([fold.test for fold in folds]), folds[0].validation
        frame = pd.DataFrame({"row": rows.origins["row"], "id": main.ids(test, validation)})
        frame = frame.assign(text=rows.texts, masked=self.read.masked, true=labels.true)
        if labels.values is not None:
            frame["value"] = labels.values
        if (groups := self._dependent(frame["id"], test)) is not None:
            frame["group"] = groups
        if isinstance(self.split, CrossValidation) and len(folds) < self.split.folds:
            self.notes.append(
                f"Only {len(folds)} of {self.split.folds} folds could be made: "
                "the rows or groups are too few, or the groups too uneven."
            )
        if self.read is not main and (empty := int((rows.texts.iloc[test] == "").sum())):
            self.notes.append(f"{empty:,} test rows have nothing in data.text, and are scored too.")
        columns = feature_columns(rows, self.recipe.columns, labels, usable)
        checks = audit(self.read, labels, self.groups, folds, self.rules.fit_on_train)
        crossing = next(check for check in checks if check.name == "test_rows_with_near_twin")
        left_apart = crossing.count and self.rules.drop_duplicates and not self.keeps_families

        return Dataset(
            rows=frame,
            folds=folds,
            whole=whole,
            strata=strata,
            set_aside=np.flatnonzero(self._disputed()),
            times=self.times,
            task=labels.task(self.ledger.kept),
            columns=columns,
            is_one_file=len(rows.tables) == 1,
            mask=self.mask,
            layout=rows.layout,
            counts=self.ledger.counts(),
            dropped=self.ledger.dropped(rows.origins),
            notes=list(dict.fromkeys(self.notes)),
            rules_off=self.rules.off + ["group_near_twins"] * bool(left_apart),
            audit=checks,
            signatures=self.read.seen(),
            texts_digest=self.read.input_digest(columns),
            test_digest=main.scored_digest(test, labels.true),
            validation_digest=main.scored_digest(validation, labels.true)
            if len(validation)
            else None,
        )

    def _dependent(self, ids: pd.Series, test: Positions) -> pd.Series | None:
        """Names for the units of intervals: groups, and near-twins where there are many."""
        units, names = self.groups, self.group_names
        if self.keeps_families:
            found = self.main.near.families
            # A family's rows err together, which can multiply a score's variance by this much.
            if (np.bincount(found[test]) ** 2).sum() > 1.05 * len(test):
                units = (
                    found if units is None else families.merge(units, found, ids.index.isin(test))
                )
        if units is None:
            return None
        by_content = " " + ids.astype(str)
        names = by_content if names is None else names.where(names != "", by_content)
        return names.groupby(units).transform("first")

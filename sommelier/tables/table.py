"""A user's table. Columns are converted when asked for, so unused ones cost nothing."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from sommelier.errors import SommelierError, first_few
from sommelier.support import values
from sommelier.support.lookup import at_path, matching, without_short_lists
from sommelier.support.notation import refuse
from sommelier.tables.options import MAX_CELL_CHARS, MAX_COLUMNS, ONE_COLUMN, ReadOptions

Column = int | str

UNNAMED = "Unnamed: "
_SAMPLED_ROWS = 200
# In scripts without spaces, each letter counts as a word.
_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]|(?<!\S)[^\W\d_]")


@dataclass(frozen=True, eq=False)
class Table:
    cells: pd.DataFrame  # with the file's own types; the index counts the data rows from 0
    name: str
    notes: list[str] = field(default_factory=list)  # what was skipped or repaired
    options: ReadOptions = field(default_factory=ReadOptions)
    found: dict[str, Any] = field(default_factory=dict)  # the encoding, delimiter and sheet

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, name: str) -> "Table":
        names = column_names([str(column) for column in frame.columns], name)
        return cls(frame.reset_index(drop=True).set_axis(names, axis="columns"), name)

    @property
    def frame(self) -> pd.DataFrame:
        """Every cell as text, "" where missing."""
        columns = {name: values.as_text(cells) for name, cells in self.cells.items()}
        return pd.DataFrame(columns, self.cells.index)

    def has(self, name: Column) -> bool:
        path = str(name)
        return bool(matching(self.cells, path)) or at_path(self.cells, path, self.name) is not None

    def column(self, name: Column, setting: str, whole_lists: bool = False) -> pd.Series:
        """The column or dotted path that `setting` asks for, as text. A list of one is its item."""
        cells = self._find(name, setting)
        text = values.as_text(cells if whole_lists else without_short_lists(cells))
        limit = f"is too long: the limit is {MAX_CELL_CHARS:,} characters. Shorten or split it."
        refuse(text, self.name, text.str.len() > MAX_CELL_CHARS, limit)
        return text

    def typed(self, name: Column, setting: str, kind: str) -> pd.Series:
        """The column as one of the kinds of `Notation.read`, with NaN or NaT where it is empty."""
        cells = without_short_lists(self._find(name, setting))
        plain_point = self.found.get("delimiter") in (None, ",", ONE_COLUMN)
        return self.options.read(cells, kind, self.name, plain_point)

    def word_counts(self, other_than: Collection[Column] = ()) -> dict[str, int]:
        """The words in the distinct cells of each column or path, among a sample of the rows."""
        words = {}
        for name, cells in self._sample().items():
            texts = {cell[:10_000] for cell in cells if isinstance(cell, str)}
            if not matching(map(str, other_than), str(name)):
                words[str(name)] = sum(len(_WORD.findall(text)) for text in texts)
        return words

    def free_text(self, other_than: Collection[Column] = ()) -> str | None:
        """The column that has far more words than any other, if there is one."""
        words = self.word_counts(other_than)
        most, next_most, *_ = [*sorted(words.values(), reverse=True), 0, 0]
        is_plain = most > 2 * next_most and most > min(len(self.cells), _SAMPLED_ROWS)
        return max(words, key=words.__getitem__) if is_plain else None

    def with_columns(self, added: pd.DataFrame) -> "Table":
        """Add columns on the right. If a name is taken, all of them end in _2, or _3 and so on."""
        names, number = list(added.columns), 1
        while any(map(self.has, names)):
            number += 1
            names = [f"{name}_{number}" for name in added.columns]
        added = added.set_axis(names, axis="columns")
        return replace(self, cells=pd.concat([self.cells, added], axis="columns"))

    def missing_column(self, name: Column, setting: str, problem: str = "") -> SommelierError:
        names = [name[:60] for name in list(self._sample()) or self.cells]
        problem = problem or f'No column "{name}" in {self.name}'
        cure = f"Its columns are: {first_few(names, 40)}. Set {setting} to one of them."
        if "0" not in self.cells and self.found.keys() & {"delimiter", "sheet"}:
            cure += f" With no header, add {self.options.switch('header', False)} and count from 0."
        return SommelierError(f"{problem}. {cure}")

    def _sample(self) -> pd.DataFrame:
        """Rows from all over the table, with a column for each dotted path into nested objects."""
        rows = self.cells.iloc[:: len(self.cells) // _SAMPLED_ROWS + 1]
        return pd.json_normalize(rows.to_dict("records"))

    def _find(self, name: Column, setting: str) -> pd.Series:
        matches = matching(self.cells, name)
        if len(matches) > 1:
            raise SommelierError(
                f'Several columns of {self.name} match "{name}": {", ".join(matches)}. '
                f"Set {setting} to one of them, spelled exactly."
            )
        cells = self.cells[matches[0]] if matches else at_path(self.cells, str(name), self.name)
        if cells is None:
            raise self.missing_column(name, setting)
        return cells


def column_names(header: Sequence[str], file: str) -> list[str]:
    """Distinct names for the cells of a header: "a,a," gives a_1, a_2 and Unnamed: 2."""
    if len(header) > MAX_COLUMNS:
        raise SommelierError(
            f"{file} has {len(header):,} columns; the limit is {MAX_COLUMNS:,}. "
            "Save it with only the columns that you need."
        )
    names = [cell.strip() or f"{UNNAMED}{position}" for position, cell in enumerate(header)]
    totals, seen = Counter(names), Counter[str]()
    for position, name in enumerate(names):
        while totals[name] > 1 and names[position] in totals:
            seen[name] += 1
            names[position] = f"{name}_{seen[name]}"
    return names

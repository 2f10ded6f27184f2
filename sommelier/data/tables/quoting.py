"""Splitting lines into cells, so that a stray quote never swallows the rows after it."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from sommelier.data.tables.columns import Row
from sommelier.data.tables.options import MAX_CELL_CHARS

_ESCAPED = r'(?:[^"]|"")*+'
_BACKSLASHED = r'(?:[^"\\]|\\.)*+'
_UNESCAPED = r".*?"
_MAX_REPAIRED_QUOTES = 200  # the search for unescaped quotes is quadratic in their number


@dataclass
class Splitter:
    """Follows the CSV standard, and reads a line that breaks it as one row."""

    delimiter: str
    padded: bool = False  # a space follows each delimiter
    width: int = 0  # the number of columns, once known
    familiar: list[set[str]] = field(default_factory=list)  # some values of each column
    strays: int = 0
    unresolved: int | None = None  # the first line whose quotes allow no row of that width

    def rows(self, lines: Iterable[str], first_line: int = 1) -> Iterator[tuple[int, Row]]:
        """Each row, with the number of the line on which it starts."""
        csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_CELL_CHARS))
        source = iter(lines)
        again: deque[str] = deque()
        taken: list[str] = []

        def feed() -> Iterator[str]:
            while line := again.popleft() if again else next(source, ""):
                taken.append(line)
                yield line

        number, repaired = first_line, 0
        while True:
            reader = csv.reader(
                feed(), delimiter=self.delimiter, skipinitialspace=self.padded, strict=True
            )
            try:
                for row in reader:
                    if len(taken) > 1 and self._are_separate_rows(taken, row):
                        break
                    if repaired and row:
                        # A misfit right after a stray quote may be the rest of that text.
                        self._expect_width(row, repaired)
                        repaired = 0
                    yield number, row
                    number += len(taken)
                    taken.clear()
                else:
                    return
            except csv.Error:
                pass
            yield number, self._repaired(taken[0], number)
            number, repaired = number + 1, number
            again.extendleft(reversed(taken[1:]))
            taken.clear()

    def plain(self, line: str) -> Row:
        return line.removesuffix("\n").split(self.delimiter)

    def _are_separate_rows(self, lines: list[str], merged: Row) -> bool:
        """Whether two stray quotes, rather than a text with line breaks, tie these lines."""
        if not self.width or len(self._split(lines[0], _ESCAPED)) != self.width:
            return False
        rows = [self._split(line, _ESCAPED) for line in lines if line.strip()]
        if any(len(row) != self.width for row in rows):
            return False
        return len(merged) != self.width or any(
            all(row[position] in values for row in rows)
            and (len(rows) > 2 or not rows[0][position].isdigit())  # a line may end in "1,5"
            for position, values in enumerate(self.familiar)
        )

    def _repaired(self, line: str, number: int) -> Row:
        self.strays += '"' in line
        row = self._split(line, _ESCAPED)
        if '\\"' in line and len(escaped := self._split(line, _BACKSLASHED)) == self.width:
            return [cell.replace('\\"', '"') for cell in escaped]
        if len(row) != self.width and line.count('"') <= _MAX_REPAIRED_QUOTES:
            loose = self._split(line, _UNESCAPED)
            row = loose if len(loose) == self.width else row
        self._expect_width(row, number)
        return row

    def _expect_width(self, row: Row, number: int) -> None:
        if self.width and len(row) != self.width:
            self.unresolved = self.unresolved or number

    def _split(self, line: str, quoted: str) -> Row:
        """Split one line. Quotes are text, unless they enclose a cell that matches `quoted`."""
        mark = re.escape(self.delimiter)
        pattern = rf'(?: *"({quoted})" *|([^{mark}]*)){mark}'
        cells = re.findall(pattern, line.removesuffix("\n") + self.delimiter)
        return [inside.replace('""', '"') or bare for inside, bare in cells]

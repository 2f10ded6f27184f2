"""Excel and OpenDocument workbooks."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import pandas as pd
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from sommelier.data.tables import grid
from sommelier.data.tables.options import OPENING_ROWS, Request
from sommelier.errors import SommelierError
from sommelier.support.values import cell_text


def read_workbook(path: Path, request: Request) -> Iterator[pd.DataFrame]:
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            sheet = _choose_sheet(workbook, request)
    except CalamineError as error:
        raise SommelierError(
            f"Cannot read {request.name} as a workbook: {error}. "
            "Save it again as xlsx or CSV, without a password."
        ) from error
    opening = _opening(sheet)
    titles = grid.count_titles([row for _, row in opening], request)
    start, top = opening[titles]
    request.found["sheet"] = sheet.name
    request.note_count(titles, "row{s} above the header")
    request.note_count((start - titles) * request.header, "blank row{s} at the top")
    rows = islice(sheet.iter_rows(), start + 1 if request.header else 0, None)
    cells = pd.DataFrame([list(map(_typed, row)) for row in rows], None, range(len(top)), object)
    return grid.data_rows([cells], top, request)


def _typed(cell: object) -> object:
    """A sheet has only floats, and "" for an empty cell."""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53:
        return int(cell)
    return None if cell == "" else cell


def _opening(sheet: CalamineSheet) -> list[tuple[int, list[str]]]:
    rows = enumerate(list(map(cell_text, row)) for row in sheet.iter_rows()) if sheet.height else ()
    return list(islice((each for each in rows if grid.extent(each[1])), OPENING_ROWS + 1))


def _choose_sheet(workbook: CalamineWorkbook, request: Request) -> CalamineSheet:
    """The sheet asked for, or else the one visible sheet that has the wanted columns."""
    options = request.options
    names = [s.name for s in workbook.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    if options.sheet is not None and not (
        names := grid.matching(workbook.sheet_names, options.sheet)
    ):
        raise SommelierError(
            f'No sheet "{options.sheet}" in {request.name}. Its sheets are: '
            f"{', '.join(workbook.sheet_names)}. Set {options.prefix}sheet to one of them."
        )
    sheets = {name: workbook.get_sheet_by_name(name, load_merged_cells=False) for name in names}
    found = {
        name: max(grid.names_found(row, request) for _, row in opening)
        for name, sheet in sheets.items()
        if (opening := _opening(sheet))
    }
    if not found:
        raise request.empty_file()
    best = [name for name in found if found[name] == max(found.values())]
    best = [name for name in best if name == options.usual.get("sheet")] or best
    if len(best) > 1:
        raise SommelierError(
            f"{request.name} has several sheets that could be the table: "
            f"{', '.join(best)}. Set {options.prefix}sheet to one of them."
        )
    if len(found) > 1:
        request.notes.append(f'{request.name}: read the sheet "{best[0]}".')
    return sheets[best[0]]

"""Excel and OpenDocument workbooks."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from sommelier.data.tables.cells import cell_text
from sommelier.data.tables.columns import (
    OPENING_ROWS,
    Row,
    find_header,
    is_blank,
    matching,
    names_found,
)
from sommelier.data.tables.grid import Chunk, empty_file, row_frames
from sommelier.data.tables.options import Request
from sommelier.errors import SommelierError


def read_workbook(path: Path, request: Request) -> Iterator[Chunk]:
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            sheet = _choose_sheet(workbook, request)
    except CalamineError as error:
        raise SommelierError(
            f"Cannot read {request.name} as a workbook: {error}. "
            "Save it again as xlsx or CSV, without a password."
        ) from error
    opening = _opening(sheet)
    if not opening:
        raise empty_file(request)
    titles = find_header([row for _, row in opening], request)
    start, top = opening[titles]
    request.count(titles, "row{s} above the header")
    request.count(start - 1 - titles, "blank row{s} at the top")
    rows = islice(_rows(sheet), start - 1 + request.header, None)
    yield from map(Chunk, row_frames(rows, top, request))


def _rows(sheet: CalamineSheet) -> Iterator[tuple[int, Row]]:
    rows = sheet.iter_rows() if sheet.height else ()
    return enumerate(([cell_text(cell) for cell in row] for row in rows), 1)


def _opening(sheet: CalamineSheet) -> list[tuple[int, Row]]:
    return list(islice((row for row in _rows(sheet) if not is_blank(row[1])), OPENING_ROWS))


def _choose_sheet(workbook: CalamineWorkbook, request: Request) -> CalamineSheet:
    """The sheet asked for, or else the one visible sheet that has the wanted columns."""
    setting = f"{request.options.prefix}sheet"
    if request.options.sheet is not None:
        if names := matching(workbook.sheet_names, request.options.sheet):
            return workbook.get_sheet_by_name(names[0], load_merged_cells=False)
        raise SommelierError(
            f'No sheet "{request.options.sheet}" in {request.name}. Its sheets are: '
            f"{', '.join(workbook.sheet_names)}. Set {setting} to one of them."
        )
    sheets = [
        workbook.get_sheet_by_name(sheet.name, load_merged_cells=False)
        for sheet in workbook.sheets_metadata
        if sheet.visible == SheetVisibleEnum.Visible
    ]
    found = {
        sheet.name: max(names_found(row, request) * request.header for _, row in opening)
        for sheet in sheets
        if (opening := _opening(sheet))
    }
    if not found:
        raise empty_file(request)
    best = [sheet for sheet in sheets if found.get(sheet.name) == max(found.values())]
    if len(best) > 1:
        raise SommelierError(
            f"{request.name} has several sheets that could be the table: "
            f"{', '.join(sheet.name for sheet in best)}. Set {setting} to one of them."
        )
    if len(found) > 1:
        request.notes.append(f'{request.name}: read the sheet "{best[0].name}".')
    return best[0]

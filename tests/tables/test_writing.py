import csv
import io
import json
from datetime import datetime

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from sommelier.errors import SommelierError
from sommelier.tables import Table, iter_tables, read_table, write_csv
from sommelier.tables.writing import save_tables


def written(frame):
    write_csv(frame, file := io.StringIO(newline=""))
    return list(csv.reader(io.StringIO(file.getvalue(), newline="")))


@pytest.mark.parametrize("dtype", ["str", object, "category"])
@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", "\r=1", "-cmd|x!A"])
def test_a_formula_stays_text(text, dtype):
    frame = pd.DataFrame({text: pd.Series([text], dtype=dtype)})
    assert written(frame) == [["'" + text], ["'" + text]]
    assert frame.iloc[0, 0] == text


def test_labels_that_are_only_signs_or_words_are_left_alone():
    harmless = ["+", "-", "--", "-ve", "@ann thanks! 5 stars", "- late again", "-5%"]
    frame = pd.DataFrame({"a": [*harmless, "--A1"]})
    assert written(frame)[1:] == [[cell] for cell in [*harmless, "'--A1"]]


def test_numbers_and_other_texts_are_left_alone():
    frame = pd.DataFrame({"a": ["-5", "+1.5e3", None, "x\r=1"], "b": [-1, 2, -3, 4]})
    assert written(frame)[1:] == [["-5", "-1"], ["+1.5e3", "2"], ["", "-3"], ["x\r=1", "4"]]


@pytest.mark.parametrize("suffix", ["csv", "tsv", "json", "jsonl", "parquet", "csv.gz"])
def test_saved_chunks_read_back(tmp_path, suffix):
    frame = pd.DataFrame({"body": ['a "b", é', "two\nlines", ""], "queue": ["007", "NA", "1"]})
    chunks = [Table.from_frame(part, "frame") for part in (frame[:2], frame[2:])]
    save_tables(chunks, tmp_path / f"t.{suffix}")
    assert read_table(tmp_path / f"t.{suffix}").frame.equals(frame)


def test_typed_formats_keep_their_types(tmp_path):
    records = [{"id": None, "tags": ["a"], "ok": True}, {"id": 2**60 + 1, "tags": [], "ok": None}]
    pq.write_table(pa.Table.from_pylist(records), tmp_path / "t.parquet")
    for source, target in [
        ("t.parquet", "u.parquet"),
        ("u.parquet", "t.jsonl"),
        ("t.jsonl", "t.json"),
    ]:
        save_tables(iter_tables(tmp_path / source), tmp_path / target)
    assert json.loads((tmp_path / "t.json").read_text()) == records


def test_a_failure_leaves_the_old_file_and_no_litter(tmp_path):
    def chunks():
        yield Table.from_frame(pd.DataFrame({"a": [1]}), "frame")
        raise SommelierError("A bad line")

    (path := tmp_path / "t.csv").write_text("old")
    with pytest.raises(SommelierError, match="A bad line"):
        save_tables(chunks(), path)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"


def test_a_csv_file_tells_excel_that_it_is_utf_8(tmp_path):
    save_tables([Table.from_frame(pd.DataFrame({"a": ["é"]}), "frame")], tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_bytes() == "\ufeffa\né\n".encode()


def test_a_workbook_keeps_its_types_and_runs_no_formula(tmp_path):
    rows = [["=1+1", 7, datetime(2024, 2, 1, 9), True], ["\x1b\r\n_x0041_", 2.5, None, "007"]]
    table = Table(pd.DataFrame(rows, columns=list("abcd"), dtype=object), "frame")
    save_tables([table], tmp_path / "t.xlsx")
    save_tables(iter_tables(tmp_path / "t.xlsx"), tmp_path / "u.xlsx")
    assert read_table(tmp_path / "u.xlsx").cells.to_numpy().tolist() == rows
    written = openpyxl.load_workbook(tmp_path / "u.xlsx").active[2]
    assert [cell.data_type for cell in written] == ["s", "n", "d", "b"]


def test_a_text_that_a_workbook_would_cut_is_refused(tmp_path):
    with pytest.raises(SommelierError, match="32,767 characters"):
        save_tables([Table(pd.DataFrame({"a": ["x" * 40_000]}), "frame")], tmp_path / "t.xlsx")

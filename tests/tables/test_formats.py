import bz2
import gzip
import json
import lzma
import pickle
import zipfile
from datetime import datetime
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sommelier.errors import SommelierError
from sommelier.tables import (
    ReadOptions,
    Table,
    iter_tables,
    options,
    read_table,
    records,
)

WANTED = ["body", "queue"]
FRAME = pd.DataFrame(
    {"body": ["rosé", "two\nlines", None], "queue": ["NA", "007", "1"], "price": [1.0, None, 2.5]}
)
CELLS = [["rosé", "NA", "1"], ["two\nlines", "007", ""], ["", "1", "2.5"]]
WRITERS = {
    "t.csv": lambda path: FRAME.to_csv(path, index=False, float_format="%g"),
    "t.json": lambda path: FRAME.to_json(path, orient="records", indent=2),
    "t.jsonl": lambda path: FRAME.to_json(path, orient="records", lines=True),
    "t.parquet": FRAME.to_parquet,
    "t.arrow": FRAME.to_feather,
    "t.xlsx": lambda path: FRAME.to_excel(path, index=False),
}


def cells(table):
    return table.frame.to_numpy().tolist()


def write_zip(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


@pytest.mark.parametrize("packing", ["", ".gz", ".bz2", ".xz", ".zst", ".zip"])
@pytest.mark.parametrize("name", WRITERS)
def test_every_format_reads_alike(tmp_path, name, packing):
    WRITERS[name](tmp_path / name)
    content, path = (tmp_path / name).read_bytes(), tmp_path / (name + packing)
    if packing == ".zip":
        write_zip(path, {name: content, f"__MACOSX/._{name}": "junk", "README.txt": "Hello"})
    elif packing:
        zstd = pa.Codec("zstd")
        packer = {".gz": gzip, ".bz2": bz2, ".xz": lzma, ".zst": zstd}[packing]
        path.write_bytes(bytes(packer.compress(content)))
    table = pickle.loads(pickle.dumps(read_table(path, WANTED)))
    assert cells(table) == CELLS
    assert all(dtype == "str" for dtype in table.frame.dtypes)
    assert [row for chunk in iter_tables(path, WANTED) for row in cells(chunk)] == CELLS


def test_a_frame_reads_like_a_file():
    assert cells(Table.from_frame(FRAME, "frame")) == CELLS


@pytest.mark.parametrize("name", ["t.json", "t.jsonl", "t.parquet", "t.xlsx", "t.csv.gz"])
def test_a_truncated_file_is_refused(tmp_path, name):
    path = tmp_path / name
    WRITERS[name.removesuffix(".gz")](path)
    path.write_bytes(path.read_bytes()[:-12])
    with pytest.raises(SommelierError, match=name):
        read_table(path, WANTED)


@pytest.mark.parametrize("orient", ["columns", "index", "split", "table"])
def test_the_json_layouts_of_pandas(tmp_path, orient):
    FRAME.to_json(tmp_path / "t.json", orient=orient)
    assert read_table(tmp_path / "t.json", WANTED).frame[FRAME.columns].values.tolist() == CELLS


def test_a_lone_nested_record_is_one_row(tmp_path):
    (tmp_path / "t.json").write_text('[{"data": {"text": "a"}, "notes": [{"id": 1}, {"id": 2}]}]')
    assert read_table(tmp_path / "t.json", ["data.text"]).column("data.text", "").tolist() == ["a"]


def test_parquet_s_types_read_as_text(tmp_path):
    columns = {
        "0.1": pa.array([0.1, None], pa.float32()),
        "1.50": pa.array([Decimal("1.50"), None]),
        "2024-02-01": pa.array([datetime(2024, 2, 1), None], pa.timestamp("ns")),
        "true": pa.array([True, None]),
        "é": pa.array(["é".encode(), None]),
        "coded": pa.array(["coded", None]).dictionary_encode(),
        str(2**60 + 1): pa.array([2**60 + 1, None]),
    }
    pq.write_table(pa.table(columns), tmp_path / "t.parquet")
    table = read_table(tmp_path / "t.parquet", list(columns))
    assert [table.column(name, "").tolist() for name in columns] == [[n, ""] for n in columns]


def test_a_key_that_comes_late_is_in_every_chunk(tmp_path, monkeypatch):
    monkeypatch.setattr(options, "CHUNK_ROWS", 1)
    (tmp_path / "t.jsonl").write_text('{"a": 1}\n\n{"a": true, "b": ["x\\ud83d"]}\n')
    chunks = iter_tables(tmp_path / "t.jsonl", ["b"])
    assert [cells(chunk) for chunk in chunks] == [[["1", ""]], [["true", '["x\ufffd"]']]]


def test_broken_json_is_refused_by_line(tmp_path, monkeypatch):
    monkeypatch.setattr(records, "_BLOCK_CHARS", 16)
    (tmp_path / "t.jsonl").write_text('{"a": 1}\n' * 40 + "{a: 1}\n" + '{"a": 1}\n' * 40)
    with pytest.raises(SommelierError, match=r"Line 41 of t\.jsonl"):
        read_table(tmp_path / "t.jsonl")


@given(st.lists(st.tuples(st.text(), st.integers()), min_size=1), st.booleans(), st.integers(1, 80))
def test_json_round_trips_wherever_its_blocks_end(tmp_path_factory, rows, as_lines, block):
    items = [{"body": body, "queue": queue} for body, queue in rows]
    path = tmp_path_factory.getbasetemp() / "blocks.json"
    path.write_text("\n".join(map(json.dumps, items)) if as_lines else json.dumps(items))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(records, "_BLOCK_CHARS", block)
        assert cells(read_table(path, WANTED)) == [[body, str(queue)] for body, queue in rows]


def test_the_sheet_with_the_columns_is_read_below_its_title(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        pd.DataFrame({"About": ["Tickets"]}).to_excel(book, sheet_name="Cover")
        FRAME.to_excel(book, sheet_name="May", index=False, startrow=3)
        book.sheets["May"]["A2"] = "A title"
    table = read_table(tmp_path / "t.xlsx", WANTED)
    assert cells(table) == CELLS
    assert "t.xlsx: 3 rows above the header skipped." in table.notes


def test_a_choice_of_sheets_is_left_to_the_user(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "t.xlsx") as book:
        FRAME.to_excel(book, sheet_name="May", index=False)
        FRAME[:1].to_excel(book, sheet_name="June", index=False)
    for sheet in (None, "July"):
        with pytest.raises(
            SommelierError, match=r"June\. Set data\.sheet|Set data\.sheet to May or June"
        ):
            read_table(path, WANTED, options=ReadOptions(sheet=sheet))
    assert cells(read_table(path, WANTED, options=ReadOptions(sheet="june"))) == CELLS[:1]


def test_an_archive_of_several_tables_needs_a_preference(tmp_path):
    path = write_zip(tmp_path / "t.zip", {"old.csv": "a\n1\n", "data/new.csv": "a\n2\n"})
    assert cells(read_table(path, prefer=["absent.csv", "new.csv", "old.csv"])) == [["2"]]
    with pytest.raises(SommelierError, match=r"old\.csv, data/new\.csv"):
        read_table(path)


def test_a_file_that_unpacks_too_far_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(options, "SMALL_UNPACKED_BYTES", 2**20)
    content = b"a\n" * 2**20
    (tmp_path / "t.gz").write_bytes(gzip.compress(content))
    write_zip(tmp_path / "t.zip", {"t.csv": content})
    write_zip(tmp_path / "t.xlsx", {"xl/workbook.xml": content})
    for name in ("t.gz", "t.zip", "t.xlsx"):
        with pytest.raises(SommelierError, match="holds more than 1 MiB"):
            read_table(tmp_path / name)


def test_the_wine_reviews_read_alike_as_csv_and_json(real_data):
    from_csv, from_json = (
        read_table(real_data / f"winemag-130k-head.{suffix}") for suffix in ("csv", "json")
    )
    for name in ("description", "points", "variety", "country"):
        assert from_csv.column(name, "").equals(from_json.column(name, ""))
    assert from_csv.typed("price", "", "number").equals(from_json.typed("price", "", "number"))

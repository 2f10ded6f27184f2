"""The layouts that data sets come in, read as a run reads them and then as predict does."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from sommelier.data.label_cells import listed_labels, marked_labels
from sommelier.data.rows import Rows
from sommelier.data.sources import LabelledFile, frame_file
from sommelier.errors import SommelierError
from sommelier.tables import ReadOptions, layouts
from sommelier.wine.sources import WineReviews

pytestmark = pytest.mark.usefixtures("workdir")

TEXTS = ["the mug works nicely", 'the 5" lamp fell apart', "the radio, sadly, is a nuisance"]
LABELS = ["good", "bad", "bad"]
PAIRS = list(zip(TEXTS, LABELS, strict=True))
CLASS_LABEL = {"_type": "ClassLabel", "names": ["bad", "good"]}
FLAGS = ReadOptions(prefix="--")


def lists_in(rows, separator=None):
    return listed_labels(rows.column(rows.source.category, "data.label", True), separator)


def write(name, lines, encoding="utf-8"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    lines = [line if isinstance(line, str) else json.dumps(line) for line in lines]
    Path(name).write_text("\n".join(lines) + "\n", encoding=encoding)
    return name


def read(path, text="text", label="label", **settings):
    source = LabelledFile(path=path, text=text, label=label, **settings)
    return Rows(source, source.read())


def pairs(rows):
    return list(zip(rows.texts, rows.column(rows.source.category, "data.label"), strict=True))


def hub_table(labels, feature=CLASS_LABEL, texts=TEXTS, **columns):
    metadata = {"huggingface": json.dumps({"info": {"features": {"label": feature}}})}
    return pa.table({"text": texts, "label": labels, **columns}, metadata=metadata)


def test_class_names_come_from_the_metadata_and_only_there_is_minus_one_no_label():
    pq.write_table(table := hub_table([1, 0, -1]), "named.parquet")
    pq.write_table(table.replace_schema_metadata(), "plain.parquet")
    assert read("named.parquet").column("label", "").tolist() == ["good", "bad", ""]
    assert read("plain.parquet").column("label", "").tolist() == ["1", "0", "-1"]


@pytest.mark.parametrize("feature", [[CLASS_LABEL], {"_type": "List", "feature": CLASS_LABEL}])
def test_lists_of_classes_are_named(feature):
    pq.write_table(hub_table([[1, 0], [0], []], feature), "t.parquet")
    rows = read("t.parquet")
    assert lists_in(rows).tolist() == [["good", "bad"], ["bad"], []]
    assert rows.column("label", "").tolist()[1:] == ["bad", ""]


def test_a_test_file_without_labels_is_refused():
    pq.write_table(hub_table([1, 0, 0]), "train.parquet")
    pq.write_table(hub_table([-1, -1, -1]), "test.parquet")
    with pytest.raises(SommelierError, match=r"test\.parquet has no labels.*data\.test_path"):
        read("train.parquet", test_path="test.parquet")


@pytest.mark.parametrize("path", ["set", "set/data-*.arrow"])
def test_shards_are_read_in_order_whatever_else_they_hold(path):
    write("set/state.json", [{"_split": "train"}])
    write("set/README.md", ["About"])
    images, blobs = [{"bytes": b"\x89PNG\xff", "path": "a.png"}] * 3, ["x" * 1_000_001] * 3
    table = hub_table([1, 0, 0], image=images, blob=blobs)
    for number, part in enumerate([table[:2], table[2:]]):
        with pa.ipc.new_stream(f"set/data-{number}.arrow", table.schema) as shard:
            shard.write_table(part)
    rows = read(path)
    assert pairs(rows) == PAIRS
    assert rows.source.name == path
    before = rows.source.digest
    Path("set/data-1.arrow").unlink()
    assert rows.source.digest != before


def test_a_data_set_s_splits_are_never_pooled():
    for split in ("train", "test"):
        write(f"set/{split}-00000.jsonl", [{"text": text, "label": label} for text, label in PAIRS])
    with pytest.raises(SommelierError, match="holds several splits"):
        read("set")
    with pytest.raises(ValueError, match=r"test-00000\.jsonl is given twice"):
        read("set/*.jsonl", test_path="set/test*")
    assert pairs(read("set/train*", test_path="set/test*")) == PAIRS * 2


@pytest.mark.parametrize(
    "label",
    [
        "annotations.0.result.0.value.choices.0",
        "annotations.result.value.choices",
    ],
)
@pytest.mark.parametrize("text", ["data.text", "text"])
def test_dotted_paths_lead_into_label_studio_s_export(text, label):
    def task(text, labels):
        results = [{"result": [{"value": {"choices": [label]}}]} for label in labels]
        return {"id": 1, "data": {"text": text}, "annotations": results}

    write("t.json", [[*(task(text, [label] * 2) for text, label in PAIRS), task("not yet", [])]])
    assert pairs(read("t.json", text, label)) == [*PAIRS, ("not yet", "")]
    with pytest.raises(SommelierError, match=r"id, annotations, data\.text\."):
        pairs(read("t.json", text, "annotations.choice"))


@pytest.mark.parametrize(
    ("cells", "separator"),
    [
        ([["a", "b"], ["b"], [], None], None),
        (["['a', 'b']", '["b"]', "[]", ""], None),
        (["['a' 'b']", "b", "[]", " "], None),
        ([{"a": 1.0, "b": True}, {"a": 0.0, "b": 1}, {"a": 0, "b": 0}, None], None),
        (["('a', 'b')", "('b',)", "()", ""], None),
        ([{"choices": ["a", "b"]}, "b", '{"choices": []}', None], None),
        (["a, b", "b", ",", ""], ","),
    ],
)
def test_lists_of_labels_however_they_are_written(cells, separator):
    write("t.jsonl", [{"text": "a text", "label": cell} for cell in cells])
    lists = lists_in(read("t.jsonl"), separator)
    assert lists.tolist() == [["a", "b"], ["b"], [], None]


def test_columns_of_0_and_1_are_lists_of_labels():
    write("t.csv", ["text,Joy,fear,n", "a,1,TRUE,1", "b,0,1.0,2", "c,0,no,1", "d,,,1"])
    rows = read("t.csv", label=["joy", "fear"])
    lists = marked_labels(rows)
    assert lists.tolist() == [["Joy", "fear"], ["fear"], [], None]
    with pytest.raises(SommelierError, match=r'"2" in data row 2 .* is not 0 or 1'):
        marked_labels(read("t.csv", label=["joy", "n"]))


def test_fasttext_lines():
    write("t.train", [*(f"__label__{b} {a}" for a, b in PAIRS), "__label__a __label__b both"])
    rows = read("t.train")
    assert pairs(rows)[:3] == PAIRS
    assert (rows.texts[3], lists_in(rows)[3]) == ("both", ["a", "b"])


def test_one_folder_for_each_class():
    write("set/notes.csv", ["a,b"])
    write("set/good/.DS_Store", ["junk"])
    write("set/good/1.txt", ["très bien"], "utf-16")
    write("set/bad/1.txt", ["Это очень плохое вино, не рекомендую"], "cp1251")
    write("set/bad/2.txt", ["я"], "cp1251")
    expected = [
        ("Это очень плохое вино, не рекомендую", "bad"),
        ("я", "bad"),
        ("très bien", "good"),
    ]
    assert pairs(read("set")) == pairs(read("set/*/*.txt")) == expected


def test_the_free_text_is_found_and_named():
    frame = pd.DataFrame({"id": range(3), "subject": "Help", "body": TEXTS, "label": LABELS})
    frame.to_csv("t.csv")
    rows = read("t.csv")
    assert (pairs(rows), rows.layout["text_columns"]) == (PAIRS, ["body"])
    assert 'took the column "body"' in rows.notes[0]
    frame.assign(answer=TEXTS).to_csv("t.csv")
    with pytest.raises(SommelierError, match=r'No column "text".*Set data\.text to one of them'):
        read("t.csv")


@pytest.mark.parametrize("line", ["{0}\t{1}", "{1}\tshort"])
def test_a_missing_header_is_pointed_out(line):
    write("t.tsv", [line.format(*pair) for pair in PAIRS[::-1]])
    with pytest.raises(SommelierError, match=r"data\.header=false"):
        pairs(read("t.tsv"))


@pytest.mark.parametrize("header", ["body,queue", "Description,queue"])
def test_other_files_hear_nothing_of_wine(header):
    source = WineReviews(path=write("t.csv", [header, "a,b"]))
    with pytest.raises(SommelierError, match=r"Set data\.label") as refusal:
        Rows(source, source.read()).column(source.category, "filter.per")
    assert "description" not in str(refusal.value)
    assert "variety" not in str(refusal.value)


def test_a_frame_of_any_types_is_a_file_named_after_its_content():
    frame = pd.DataFrame(
        {
            "text": TEXTS,
            "label": pd.Categorical(LABELS),
            7: [1, "two", None],
            "tags": [np.array(["a", "b"]), ("b",), set()],
            "when": pd.to_datetime(["2024-02-01", None, "2024-03-01"]),
            "score": np.float32([0.1, 2, np.nan]),
            "meta": [{"by": "Ann"}, {}, None],
        },
        index=[5, 5, 2],
    )
    rows = read(path := frame_file(frame))
    assert pairs(rows) == PAIRS
    assert rows.column(7, "").tolist() == ["1", "two", ""]
    assert lists_in(read(path, label="tags")).tolist() == [["a", "b"], ["b"], []]
    assert rows.typed("when", "").tolist() == frame["when"].tolist()
    assert rows.column("score", "").tolist() == ["0.1", "2", ""]
    assert rows.column("meta.by", "").tolist() == ["Ann", "", ""]
    assert frame_file(frame.reset_index(drop=True)) == path != frame_file(frame[:2])


TRAINED = {
    "no header": ("t.tsv", "{0}\t{1}", [], {"header": False, "text": 0, "label": 1}),
    "label first": ("t.txt", "{1} {0}", [], {"header": False, "label": 0, "delimiter": "space"}),
    "table in a txt": ("t.txt", "{1}\t{0}", ["label\ttext"], {}),
    "odd delimiter": ("t.csv", "{1}^{0}", ["label^text"], {"delimiter": "^"}),
    "fasttext": ("t.txt", "__label__{1} {0}", [], {}),
}


@pytest.fixture(params=TRAINED)
def trained(request, workdir):
    name, line, header, settings = TRAINED[request.param]
    rows = read(write(name, header + [line.format(*pair) for pair in PAIRS]), **settings)
    return Path(name), json.loads(json.dumps(rows.layout))


def texts_to_label(layout, path):
    opened = layouts.open_like(layout, Path(path), FLAGS)
    return next(opened.chunks).column(opened.text_columns[0], "--text").tolist()


def test_a_file_like_the_training_file_needs_no_flags(trained):
    path, layout = trained
    assert texts_to_label(layout, path) == TEXTS
    assert pairs(Rows.like(layout, path, FLAGS)) == PAIRS


def test_whatever_the_training_file_bare_lines_and_a_text_column_are_understood(trained):
    _, layout = trained
    assert texts_to_label(layout, write("new.txt", [*TEXTS, ""])) == [*TEXTS, ""]
    pd.DataFrame({"text": TEXTS}).to_csv("new.csv")
    assert texts_to_label(layout, "new.csv") == TEXTS


def test_a_position_that_now_holds_no_text_is_refused():
    write("t.tsv", ["\t".join(pair) for pair in PAIRS])
    layout = read("t.tsv", 0, 1, header=False).layout
    with pytest.raises(SommelierError, match=r"text in column 1\. Say which with --text"):
        texts_to_label(layout, write("new.tsv", [f"7\t{text}" for text in TEXTS]))

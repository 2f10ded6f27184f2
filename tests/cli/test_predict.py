import csv
import io
import itertools
import json
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

import sommelier
from sommelier.cli.predict import main
from sommelier.errors import SommelierError
from sommelier.tables import read_table
from sommelier.tables.options import CHUNK_ROWS
from sommelier.tracking.store import open_store
from tests.programs import model_of

WORDS = {
    "billing": ["invoice", "refund", "charged", "payment", "receipt"],
    "login": ["password", "locked", "account", "username", "reset"],
    "007": ["parcel", "courier", "tracking", "delivery", "late"],
}


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """A store with a good run and, after it, a poor one."""
    folder = tmp_path_factory.mktemp("store")
    rows = [
        (first, " ".join(rest), queue)
        for queue, words in WORDS.items()
        for first, *rest in itertools.permutations(words, 3)
    ]
    tickets = pd.DataFrame(rows, columns=["subject", "body", "queue"])
    tickets.to_csv(folder / "tickets.csv", index=False)
    uri = f"sqlite:///{folder.as_posix()}/mlflow.db"
    settings = [
        "data=file",
        f"data.path={folder / 'tickets.csv'}",
        "data.text=[subject,body]",
        "data.label=queue",
        "features=bow",
        f"tracking.uri={uri}",
    ]
    good, poor = (sommelier.run([*settings, f"model={model}"]) for model in ("nb", "majority"))
    return SimpleNamespace(uri=uri, good=good, poor=poor, folder=folder)


@pytest.fixture
def predict(trained, workdir, capsys, monkeypatch):
    def predict(*arguments, stdin=""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        assert main(["--tracking-uri", trained.uri, *arguments]) == 0
        return capsys.readouterr()

    return predict


def without_confidence(printed):
    """The lines of a CSV table, less their last cell."""
    return [line.rpartition(",")[0] for line in printed.splitlines()]


def test_the_best_run_labels_texts_and_is_named(predict, trained):
    out, err = predict("refund my payment", "the parcel is late")
    assert out == "billing\n007\n"
    assert trained.good.run_id in err
    assert trained.good.experiment in err


def test_a_named_run_is_used(predict, trained):
    out, err = predict("--run", trained.poor.run_id[:10], "refund", "parcel", "password")
    assert len(set(out.splitlines())) == 1
    assert trained.poor.run_id in err


def test_each_line_gets_one_line(predict):
    lines = 'refund, "please\r\n\npassword\treset'
    out, err = predict(stdin=lines)
    assert out == "billing\n\nlogin\n"
    assert "1 of 3 rows" in err
    Path("texts.txt").write_bytes(lines.encode("utf-16"))
    assert predict("--input", "texts.txt").out == out
    assert predict(stdin="").out == ""


def test_top_k_gives_the_model_s_scores_in_order(predict, trained):
    text = "refund the invoice for my parcel"
    classifier = model_of(open_store(trained.uri).run(trained.good.run_id))
    expected = dict(zip(classifier.classes_, classifier.predict_proba([text])[0], strict=True))
    cells = predict("--top-k", "9", text).out.split()
    assert cells[::2] == ["billing", "007", "login"]
    scores = dict(zip(cells[::2], map(float, cells[1::2]), strict=True))
    assert scores == pytest.approx(expected, abs=1e-6)


def test_a_table_keeps_its_columns_and_order(predict):
    Path("new.csv").write_text(
        "New tickets\nid;Body;predicted;Subject\n01;=hello;old;refund\n02;;old;\n03;locked;old;\n"
    )
    out, err = predict("--input", "new.csv")
    assert out.partition("\n")[0].endswith(",confidence_2")
    assert list(csv.reader(without_confidence(out))) == [
        ["id", "Body", "predicted", "Subject", "predicted_2"],
        ["01", "=hello", "old", "refund", "billing"],
        ["02", "", "old", "", ""],
        ["03", "locked", "old", "", "login"],
    ]
    assert "1 row above the header skipped" in err


@pytest.mark.parametrize("suffix", ["csv", "tsv", "json", "jsonl", "parquet", "xlsx"])
def test_the_output_s_extension_names_its_format(predict, workdir, suffix):
    pd.DataFrame({"id": [1, 2], "note": ["courier", None]}).to_parquet("new.parquet")
    files = ["--input", "new.parquet", "--output", f"out.{suffix}"]
    assert predict(*files, "--text", "note", "--top-k", "1").out == ""
    frame = read_table(workdir / f"out.{suffix}").frame
    added = ["predicted", "confidence", "top1_label", "top1_score"]
    assert list(frame.columns) == ["id", "note", *added]
    assert frame.pop("confidence").tolist() == frame.pop("top1_score").tolist()
    assert frame.values.tolist() == [["1", "courier", "007", "007"], ["2", "", "", ""]]


def test_json_keeps_its_types(predict):
    record = {"id": 7, "tags": ["a"], "subject": None, "body": "refund"}
    predict("--input", "-", "--output", "out.json", stdin=json.dumps([record]))
    (written,) = json.loads(Path("out.json").read_text())
    assert 0.5 < written.pop("confidence") < 1 and written == record | {"predicted": "billing"}


def test_the_only_column_is_the_text(predict):
    Path("new.csv").write_text("refund, please\nlocked\n")
    out = predict("--input", "new.csv", "--no-header").out
    assert without_confidence(out) == ['"refund, please",billing', "locked,login"]
    Path("new.csv").write_text("message\nlocked\n")
    out = predict("--input", "new.csv").out
    assert without_confidence(out) == ["message,predicted", "locked,login"]


def test_every_row_gets_its_row(predict):
    Path("new.csv").write_text('body\nrefund\n\n""\nlocked\n')
    out = predict("--input", "new.csv", "--text", "body").out
    assert without_confidence(out) == ["body,predicted", "refund,billing", ",", ",", "locked,login"]


def test_a_txt_file_may_be_a_table(predict):
    Path("new.txt").write_text("subject\tbody\tnote\n\trefund\tlocked password reset\n")
    assert without_confidence(predict("--input", "new.txt").out) == [
        "subject,body,note,predicted",
        ",refund,locked password reset,billing",
    ]


def test_redirected_output_is_utf_8_whatever_the_code_page(predict, monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(written := io.BytesIO(), "cp1252"))
    predict("--input", "-", stdin="note\nrefund 退款\n")
    sys.stdout.flush()
    assert without_confidence(written.getvalue().decode()) == [
        "note,predicted",
        "refund 退款,billing",
    ]


def test_a_file_of_several_chunks_stays_in_order(predict):
    queues = [list(WORDS)[row % 3] for row in range(CHUNK_ROWS + 5)]
    pd.DataFrame({"subject": "", "body": [WORDS[queue][0] for queue in queues]}).to_csv("new.csv")
    predict("--input", "new.csv", "--output", "out.csv")
    assert pd.read_csv("out.csv", dtype=str)["predicted"].tolist() == queues


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--input new.csv", 'No column "subject" in new.csv. Its columns are: a, b. Set --text'),
        ("--input new.csv --text 1", "add --no-header"),
        ("--input new.csv --text a --output ./new.csv", "is the input file"),
        ("absent.csv", "put --input before it"),
        ("--input new.csv --text a --output out.doc", "ends in .csv"),
        ("--input new.csv --text a --output absent/out.csv", "a folder that exists"),
        ("--input new.csv --encoding klingon", "Set --encoding"),
        ("--input absent.csv", "does not exist"),
        ("new.csv", "put --input before it"),
        ("hello --input new.csv", "not both"),
        ("hello --top-k 0", "1 or more"),
        ("hello --experiment absent", 'no experiment "absent"'),
    ],
)
def test_a_mistake_is_explained_and_changes_nothing(predict, workdir, arguments, message):
    (path := workdir / "new.csv").write_text("a,b\n1,2\n")
    with pytest.raises(SommelierError) as refusal:
        predict(*arguments.split())
    assert message in str(refusal.value)
    assert list(workdir.iterdir()) == [path]
    assert path.read_text() == "a,b\n1,2\n"


def test_the_output_replaces_an_earlier_one_but_never_the_training_data(predict, trained):
    for text in ("refund", "parcel"):
        predict(text, "--output", "out.csv")
    assert pd.read_csv("out.csv", dtype=str)["predicted"].tolist() == ["007"]
    data = trained.folder / "tickets.csv"
    before = data.read_bytes()
    with pytest.raises(SommelierError, match="is the model's training data"):
        predict("refund", "--output", str(data))
    assert data.read_bytes() == before


def test_the_command_prints_only_labels(trained, workdir):
    command = [sys.executable, "-m", "sommelier", "predict", "--tracking-uri", trained.uri]
    done = subprocess.run(command, input="refund\nlocked\n", capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "billing\nlogin\n")
    assert done.stderr.startswith("Using ") and len(done.stderr.splitlines()) == 2  # best of 2

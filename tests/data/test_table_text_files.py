import csv
import io

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from sommelier.data.tables import ReadOptions, iter_tables, read_table
from sommelier.errors import SommelierError

WANTED = {"data.text": ["body"], "data.label": ["queue"]}
BY_POSITION = {"data.text": [1], "data.label": [0]}
ROWS = [
    ["Crisp rosé, with lime – £5 for a glass", "NA"],
    ['He said "no"; then he left', "007"],
    ["two\nlines", "None"],
    ["plain", "1"],
]


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **({"lineterminator": "\n"} | dialect)).writerows(rows)
    return text.getvalue()


CLEAN = as_csv([["body", "queue"], *ROWS])


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")

    def read(content, columns=WANTED, name="t.csv", header=True, **options):
        path = folder / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        table = read_table(path, columns, header=header, options=ReadOptions(**options))
        chunks = list(
            iter_tables(path, columns, header=header, options=table.options, chunk_rows=3)
        )
        assert [row for chunk in chunks for row in cells(chunk)] == cells(table)
        assert [row for chunk in chunks for row in chunk.frame.index] == list(table.frame.index)
        assert chunks[-1].notes == table.notes
        return table

    return read


def cells(table):
    return table.frame.to_numpy().tolist()


MESSES = {
    "clean": CLEAN,
    "semicolons": as_csv([["body", "queue"], *ROWS], delimiter=";"),
    "tabs": as_csv([["body", "queue"], *ROWS], delimiter="\t"),
    "pipes": as_csv([["body", "queue"], *ROWS], delimiter="|"),
    "sep line": "sep=^\n" + as_csv([["body", "queue"], *ROWS], delimiter="^"),
    "all quoted": as_csv([["body", "queue"], *ROWS], quoting=csv.QUOTE_ALL),
    "backslashes": CLEAN.replace('""', '\\"'),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "blank rows": "\n,\n" + CLEAN.replace("plain", " , \n\nplain") + "\n\n",
    "titles": '"Tickets" of May\nExported by,Sales\n\n' + CLEAN,
    "header's spelling": CLEAN.replace("body,queue", " Body ,QUEUE\u00a0"),
    "unnamed index": as_csv([["", "body", "queue"], *([n, *row] for n, row in enumerate(ROWS))]),
    "twin columns": as_csv([["body", "queue", "x", "x"], *([*row, 1, 2] for row in ROWS)]),
    "trailing delimiters": as_csv([["body", "queue"], *([*row, "", ""] for row in ROWS)]),
    "short rows": as_csv([["body", "queue", "remark"], *ROWS]),
    "repeated header": CLEAN.replace("plain", "body,queue\nplain"),
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "cp1252", "utf-16", "utf-16-be")},
}


@pytest.mark.parametrize("mess", MESSES)
def test_a_messy_file_reads_like_the_clean_one(read, mess):
    table = read(MESSES[mess])
    columns = [table.column(name, "setting") for name in ("body", "queue")]
    assert [list(row) for row in zip(*columns, strict=True)] == ROWS
    assert list(table.frame.index) == [0, 1, 2, 3]
    assert all(dtype == "str" for dtype in table.frame.dtypes)


def test_every_skipped_row_is_counted(read):
    assert read(CLEAN).notes == []
    assert read("Title\n\nbody,queue\na,x\n\n,\nbody,queue\nb\n").notes == [
        "t.csv: 1 row above the header skipped.",
        "t.csv: 1 blank line at the top skipped.",
        "t.csv: 2 blank rows skipped.",
        "t.csv: 1 repeat of the header skipped.",
        "t.csv: 1 row with too few cells filled up with empty ones.",
    ]


@pytest.mark.parametrize("delimiter", [",", "\t"])
@pytest.mark.parametrize(
    "texts",
    [
        ['"never closed', "second", "third"],
        ['"Wait" she said', "second", 'a 5" disk'],
        ['"opened here', "swallowed", 'closed here"'],
        ["first", "second", '"open at the end'],
    ],
)
def test_stray_quotes_never_merge_rows(read, texts, delimiter):
    rows = [["a", "one"], ["b", "two"], *zip("aba", texts, strict=True)]
    content = "".join(delimiter.join(row) + "\n" for row in rows)
    assert cells(read(content, BY_POSITION, header=False)) == [list(row) for row in rows]


def test_a_stray_quote_leaves_properly_quoted_rows_alone(read):
    table = read('body,queue\n"open,a\n"one, two\nthree",b\n"say "hi" now, ok",c\n')
    assert cells(table) == [['"open', "a"], ["one, two\nthree", "b"], ['say "hi" now, ok', "c"]]
    assert table.notes == ["t.csv: 2 lines with stray quotes read with the quotes as text."]


def test_a_line_that_ends_in_a_decimal_is_no_row(read):
    assert cells(read('body,queue\na,5\n"costs 1,5\nor so",5\n'))[1] == ["costs 1,5\nor so", "5"]


def test_a_tsv_without_quoting_keeps_its_quotes(read):
    table = read('a\t"Whole text"\nb\t"Part" of it\n', BY_POSITION, "t.tsv", header=False)
    assert table.column(1, "data.text").tolist() == ['"Whole text"', '"Part" of it']


def test_a_space_may_follow_each_delimiter(read):
    assert cells(read('queue, body\na, "one, two"\n')) == [["a", "one, two"]]


@pytest.mark.parametrize("columns", [{}, {"--text": ["body"]}])
def test_a_single_column_needs_no_quotes(read, columns):
    table = read('body\none, two\nthree; four\n"five, six"\nseven, eight\n', columns)
    assert cells(table) == [["one, two"], ["three; four"], ["five, six"], ["seven, eight"]]


def test_the_first_accent_may_come_late(read):
    table = read(("body,queue\n" + ("word " * 9000 + ",a\n") * 4 + "café,b\n").encode("cp1252"))
    assert cells(table)[-1] == ["café", "b"]


def test_other_code_pages_must_be_named(read):
    content = "body,queue\nэто очень хорошее вино,да\n".encode("cp1251")
    with pytest.raises(SommelierError, match=r"Set data\.encoding"):
        read(content)
    with pytest.raises(SommelierError, match="Set --encoding"):
        read(content, prefix="--")
    assert cells(read(content, encoding="cp1251")) == [["это очень хорошее вино", "да"]]


def test_an_ambiguous_delimiter_must_be_named(read):
    with pytest.raises(SommelierError, match=r"Set data\.delimiter to comma or semicolon"):
        read("a;1,5\nb;2,5\n", BY_POSITION, header=False)
    table = read("a;1,5\nb;2,5\n", BY_POSITION, header=False, delimiter="semicolon")
    assert cells(table) == [["a", "1,5"], ["b", "2,5"]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            "Title\nid,text,queue\n1,a,b\n",
            'No column "body" in t.csv. Its columns are: id, text, queue. '
            "Set data.text to one of them.",
        ),
        ("body,queue,body\na,b,c\n", "Its columns are: body_1, queue, body_2."),
        ("Body,queue,BODY\na,b,c\n", 'Several columns of t.csv match "body"'),
        ('body,queue\n"a\nb",x\none, two,y\n', "Line 4 of t.csv has 3 cells"),
        ('body,queue\na,x\n"b, c,y\n', "Line 3 of t.csv has a stray quote"),
        ('queue,body\nx,"say "hi"\nto them"\n', "Line 2 of t.csv has a stray quote"),
        (" \n\n", "t.csv is empty"),
        ("", "t.csv is empty"),
        ("body,queue\n" + "a" * 1_000_001 + ",x\n", "the limit is 1,000,000"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "Set data.encoding"),
    ],
    ids=range(10),
)
def test_a_refusal_names_its_cause(read, content, message):
    with pytest.raises(SommelierError) as refusal:
        read(content)
    assert message in str(refusal.value)


@pytest.mark.parametrize("option", ["encoding", "delimiter", "decimal"])
def test_a_bad_option_is_refused(option):
    with pytest.raises(SommelierError, match=f"Set data.{option}"):
        ReadOptions(**{option: "nonsense"})


TEXTS = st.text(st.sampled_from('ab ,;\t|"\n\\é很😀'), max_size=12)


@given(
    rows=st.lists(st.tuples(TEXTS, st.sampled_from(["NA", "007", "x y"])), max_size=8),
    delimiter=st.sampled_from(",;\t|"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    line_end=st.sampled_from(["\n", "\r\n"]),
    title=st.sampled_from(["", "A title\n\n"]),
    step=st.sampled_from([1, -1]),
)
def test_any_standard_csv_round_trips(read, rows, delimiter, encoding, line_end, title, step):
    # With a tab on each of its lines, a quoted text reads as well as rows of an unquoted TSV.
    assume(delimiter != "\t" or not any("\t" in text and "\n" in text for text, _ in rows))
    header, *rows = [list(row)[::step] for row in [("body", "queue"), *rows]]
    content = title + as_csv([header, *rows], delimiter=delimiter, lineterminator=line_end)
    assert cells(read(content.encode(encoding))) == rows


@given(st.lists(st.text(st.sampled_from('ab ,"'), max_size=8), max_size=8))
def test_an_unquoted_tsv_keeps_every_row(read, texts):
    rows = [["a", "first"], *(["a", text] for text in texts), ["b", 'a 5" disk']]
    content = "".join("\t".join(row) + "\n" for row in rows)
    assert cells(read(content, BY_POSITION, "t.tsv", header=False)) == rows


def test_the_sms_collection_is_read_line_for_line(real_data):
    lines = (real_data / "sms.tsv").read_text(encoding="utf-8").removesuffix("\n").split("\n")
    table = read_table(real_data / "sms.tsv", BY_POSITION, header=False)
    assert len(lines) == 5574
    assert cells(table) == [line.split("\t") for line in lines]


def test_the_spam_file_is_read_as_windows_1252(real_data):
    with (real_data / "spam.csv").open(encoding="cp1252") as file:
        _, *rows = csv.reader(file)
    assert len(rows) == 5572
    assert cells(read_table(real_data / "spam.csv", {"data.text": ["v2"]})) == rows

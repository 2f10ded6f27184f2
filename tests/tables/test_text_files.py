import csv
import io

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sommelier.errors import SommelierError
from sommelier.support.values import join_texts
from sommelier.tables import ReadOptions, iter_tables, read_table

WANTED = ["body", "queue"]
BY_POSITION = [1, 0]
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
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("sommelier.tables.options.CHUNK_ROWS", 3)
            chunks = list(iter_tables(path, columns, header=header, options=table.options))
        streamed = [row for chunk in chunks for row in cells(chunk)]
        assert [row for row in streamed if "".join(row).strip()] == cells(table)
        assert [row for chunk in chunks for row in chunk.cells.index] == list(range(len(streamed)))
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
    "joined exports": CLEAN.replace("plain", "\ufeffbody,queue\nplain"),
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "cp1252", "utf-16", "utf-16-be")},
}


@pytest.mark.parametrize("mess", MESSES)
def test_a_messy_file_reads_like_the_clean_one(read, mess):
    table = read(MESSES[mess])
    columns = [join_texts([table.column(name, "setting")]) for name in ("body", "queue")]
    assert [list(row) for row in zip(*columns, strict=True)] == ROWS
    assert list(table.frame.index) == [0, 1, 2, 3]
    assert all(dtype == "str" for dtype in table.frame.dtypes)


def test_every_skipped_row_is_counted(read):
    assert read(CLEAN).notes == []
    assert read("Title\n\nbody,queue\na,x\n\n,\nbody,queue\nb\n").notes == [
        "t.csv: 2 rows above the header skipped.",
        "t.csv: 2 blank rows skipped.",
        "t.csv: 1 repeat of the header skipped.",
        "t.csv: 1 short row filled up with empty cells.",
    ]


@pytest.mark.parametrize("delimiter", [",", "\t"])
@pytest.mark.parametrize(
    "texts",
    [
        ['"never closed', "second", "third"],
        ['"Wait" she said', "second", 'a 5" disk'],
        ['"opened here', "swallowed", 'closed "here'],
        ["first", "second", '"open at the end'],
    ],
)
def test_stray_quotes_never_merge_rows(read, texts, delimiter):
    rows = [["a", "one"], ["b", "two"], *zip("aba", texts, strict=True)]
    content = "".join(delimiter.join(row) + "\n" for row in rows)
    assert cells(read(content, BY_POSITION, header=False)) == [list(row) for row in rows]


@pytest.mark.parametrize("top", ['body,queue\n"one, two",b\n', '"body","queue"\n"one","b"\n'])
def test_a_stray_quote_among_proper_ones_is_refused_by_its_line(read, top):
    with pytest.raises(SommelierError, match=r"Line 3 of t\.csv has a stray quote"):
        read(top + '"Wait" she said,c\n')


@pytest.mark.parametrize("delimiter", [",", "\t"])
@pytest.mark.parametrize("header", [True, False])
def test_one_stray_quote_does_not_put_quotes_into_every_label(read, delimiter, header):
    top = "body,queue\n" if header else '"zero","a"\n'
    content = top + '"one","b"\n"a 5" screen","a"\n"two","b"\n'
    with pytest.raises(SommelierError, match=r"Line 3 of t\.csv has a stray quote"):
        read(content.replace(",", delimiter), *([] if header else [BY_POSITION]), header=header)


@pytest.mark.parametrize(("delimiter", "closed"), [("\t", 2), ("\t", 6), (",", 6), (";", 4)])
def test_a_quotation_over_well_formed_rows_does_not_swallow_them(read, delimiter, closed):
    rows = [["a", f"text {n}"] for n in range(8)]
    rows[1][1], rows[closed][1] = '"It opens', 'and closes"'
    content = "".join(delimiter.join(row) + "\n" for row in [["queue", "body"], *rows])
    assert cells(read(content)) == rows


def test_a_text_s_lines_may_look_like_rows(read):
    table = read('queue,body\na,fine\nb,"Was it good?\na, for a week"\n')
    assert cells(table) == [["a", "fine"], ["b", "Was it good?\na, for a week"]]


def test_a_tsv_without_quoting_keeps_its_quotes(read):
    table = read('a\t"Whole text"\nb\t"Part" of it\n', BY_POSITION, "t.tsv", header=False)
    assert table.column(1, "data.text").tolist() == ['"Whole text"', '"Part" of it']


def test_a_space_may_follow_each_delimiter(read):
    assert cells(read('queue, body\na, "one, two"\n')) == [["a", "one, two"]]


@pytest.mark.parametrize("columns", [[], ["body"]])
def test_a_single_column_needs_no_quotes(read, columns):
    table = read('body\none, two\nthree; four\n"five, six"\nseven, eight\n', columns)
    assert cells(table) == [["one, two"], ["three; four"], ["five, six"], ["seven, eight"]]


PHRASES = {
    "cp1252": "The café gave us a refund for the crème brûlée",
    "cp1254": "Kargo çok geç geldi ve ürün bozuk çıktı, başarısız",
    "cp1250": "Świetny produkt, dziękuję za szybką wysyłkę, pochwała",
    "cp1251": "Это очень хорошее вино, рекомендую",
    "gbk": "这个产品非常好，物流也很快，好评",
    "cp932": "これはとても良い商品です",
}


@pytest.mark.parametrize("english_rows", [0, 8000])
@pytest.mark.parametrize("encoding", [*PHRASES, "utf-8"])
def test_what_excel_saves_on_any_windows_is_read(tmp_path, encoding, english_rows):
    phrase = PHRASES.get(encoding, "très bien 好评")
    texts = ["some plain English words to come first"] * english_rows + [phrase] * 3
    pd.DataFrame({"body": texts, "queue": "a"}).to_csv(tmp_path / "t.csv", encoding=encoding)
    assert read_table(tmp_path / "t.csv", WANTED).column("body", "").tolist() == texts


@pytest.mark.parametrize("good_rows", [50, 3000])
def test_a_stray_byte_in_utf_8_is_refused_by_its_line(read, good_rows):
    content = ("body,queue\n" + "très bien,a\n" * good_rows).encode() + b"caf\xe9,b\n"
    with pytest.raises(SommelierError, match=f"Line {good_rows + 2:,} of t.csv is not utf-8"):
        read(content)


ENGLISH = b"the parcel came late and nobody answered the phone,a\n"


@pytest.mark.parametrize("encoding", PHRASES)
def test_a_few_foreign_lines_among_english_ones_are_never_garbled(tmp_path, encoding):
    rows = (f"{PHRASES[encoding].replace(',', '')},a\n".encode(encoding) + ENGLISH * 100) * 3
    (path := tmp_path / "t.csv").write_bytes(b"body,queue\n" + rows)
    try:
        outcome = read_table(path, WANTED).column("body", "")[0]
    except SommelierError as refusal:
        outcome = str(refusal)
    assert outcome == PHRASES[encoding].replace(",", "") or "Set data.encoding" in outcome


@pytest.mark.parametrize("word", ["café", "it’s", "£5", "Müller"])
def test_one_western_word_in_an_english_file_is_read(read, word):
    content = b"body,queue\n" + ENGLISH.replace(b"late", word.encode("cp1252")) + ENGLISH * 100
    assert word in cells(read(content))[0][0]


def test_a_long_file_of_quoted_texts_is_read_exactly_and_refused_at_its_fault(
    tmp_path, monkeypatch
):
    monkeypatch.setattr("sommelier.tables.options.CHUNK_CHARS", 2**20)
    rows = [[f'row {n}, "in quotes"\n' * 400, "a"] for n in range(700)]
    content = as_csv([["the\nbody", "queue"], *rows])
    (path := tmp_path / "t.csv").write_bytes(content.encode())
    chunks = list(iter_tables(path, ["queue"]))
    assert len(chunks) > 1
    assert [row for chunk in chunks for row in cells(chunk)] == rows
    path.write_bytes(content.encode() + b'"Wait" she said,a\n')
    with pytest.raises(SommelierError, match=r"Line 280,703 of t\.csv has a stray quote"):
        read_table(path, ["queue"])


def test_a_sep_line_is_no_row_of_a_file_without_a_header(read):
    assert cells(read("sep=;\na;one\n", BY_POSITION, header=False)) == [["a", "one"]]


def test_too_little_text_to_tell_its_code_page_is_refused(read):
    content = "x;y\nð;1\n".encode("cp1252")
    with pytest.raises(SommelierError, match=r"unclear encoding\. Set --encoding"):
        read(content, ["x", "y"], prefix="--")
    for cure in ({"encoding": "cp1252"}, {"usual": {"encoding": "cp1252"}}):
        assert cells(read(content, ["x", "y"], **cure)) == [["ð", "1"]]


@pytest.mark.parametrize("text", ["José García", "naïve résumé", "well…", "Acme®", "¿mañana?"])
def test_an_english_file_whose_only_accents_come_last_is_western(read, text):
    rows = "".join(f"The parcel number {n} has not arrived yet,late\n" for n in range(200))
    assert cells(read(f"body,queue\n{rows}{text},late\n".encode("cp1252")))[-1][0] == text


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
        read(content).column("body", "data.text")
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
    header, *rows = [list(row)[::step] for row in [("body", "queue"), *rows]]
    content = title + as_csv([header, *rows], delimiter=delimiter, lineterminator=line_end)
    assert cells(read(content.encode(encoding))) == rows


PIECES = ["good", "bad", "body", "queue", *'"" ,;\t|\n\\=é很😀', "\r\n", "\rx", "\ngood,", "NA"]


@settings(max_examples=150)
@given(
    rows=st.lists(
        st.tuples(
            st.lists(st.sampled_from(PIECES), max_size=7).map("".join),
            st.sampled_from(["good", "bad", "007"]),
            st.lists(st.sampled_from(PIECES), max_size=3).map("".join),
        ),
        min_size=1,
        max_size=6,
    ),
    order=st.permutations(["body", "queue", "note"]),
    width=st.integers(2, 3),
    style=st.fixed_dictionaries(
        {
            "sep": st.sampled_from(",;\t|"),
            "lineterminator": st.sampled_from(["\n", "\r\n"]),
            "quoting": st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        }
    ),
)
def test_whatever_pandas_writes_comes_back_cell_for_cell(read, rows, order, width, style):
    frame = pd.DataFrame(rows, columns=["body", "queue", "note"])
    frame = frame[[name for name in order if width == 3 or name != "note"]]
    table = read(frame.to_csv(index=False, **style))
    assert (list(table.cells), cells(table)) == (list(frame), frame.to_numpy().tolist())
    assert table.notes == []


@given(st.lists(st.text(st.sampled_from('ab ,"'), max_size=8), max_size=8))
def test_an_unquoted_tsv_keeps_every_row(read, texts):
    rows = [["a", "first"], *(["a", text] for text in texts), ["b", '"A" "disk']]
    content = "".join("\t".join(row) + "\n" for row in rows)
    assert cells(read(content, BY_POSITION, "t.tsv", header=False)) == rows


def test_the_sms_collection_is_read_line_for_line(real_data):
    lines = (real_data / "sms.tsv").read_text(encoding="utf-8").removesuffix("\n").split("\n")
    table = read_table(real_data / "sms.tsv", BY_POSITION, header=False)
    assert len(lines) == 5574
    assert cells(table) == [line.split("\t") for line in lines]


def test_the_spam_file_is_read_as_windows_1252(real_data):
    with (real_data / "spam.csv").open(encoding="cp1252", newline="") as file:
        _, *rows = csv.reader(file)
    assert len(rows) == 5572
    assert cells(read_table(real_data / "spam.csv", ["v2"])) == rows

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import confusion_matrix, f1_score

import sommelier
from sommelier.comparison.leaderboard import build
from sommelier.comparison.report import page as report_page
from sommelier.comparison.report.page import as_html
from sommelier.tracking import schema

playwright = pytest.importorskip("playwright.sync_api")
TICKETS = Path(__file__).parents[2] / "docs/examples/tickets.csv"
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on PATH")
OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM, args=OFFLINE)
        yield browser
        browser.close()


@pytest.fixture
def open_report(browser, tmp_path):
    page = browser.new_page(viewport={"width": 1200, "height": 900})
    path = tmp_path / "report.html"
    requested = []
    page.on("request", lambda request: requested.append(request.url))

    def opened(runs, **options):
        path.write_text(as_html(build(runs, **options)), encoding="utf-8")
        page.goto(path.as_uri())
        return page

    yield opened
    page.close()
    assert {url for url in requested if not url.startswith("data:")} == {path.as_uri()}


def texts(page, selector):
    return [text.strip() for text in page.locator(selector).all_text_contents()]


def test_the_report_shows_the_right_numbers_in_the_right_order(run, open_report):
    runs = [
        run("bow", 0.9, params={"split.train_rows": "null"}),
        run("lda", 0.7, params={"split.train_rows": "null", "model": "nb"}),
        run("bow", 0.5, params={"split.train_rows": "300"}, n_train=300),
    ]
    page = open_report(runs[::-1])
    a, b, c = (pd.read_parquet(each.artifact(schema.PREDICTIONS)) for each in runs)
    scores = [f"{f1_score(f['true'], f['predicted'], average='macro'):.3f}" for f in (a, b, c)]
    assert texts(page, "#leaderboard .score") == scores
    assert texts(page, "#leaderboard .verdict") == ["best", "worse", "worse"]
    assert scores[0] in page.inner_text("#finding")
    assert "synthetic" in page.inner_text("header")
    dots = [dot.bounding_box()["x"] for dot in page.locator(".dot").all()]
    assert dots[0] > dots[1] > dots[2]

    assert texts(page, "#grid td b") == scores[:2]
    assert texts(page, "#learning title") == [f"300 rows: {scores[2]}", f"2,400 rows: {scores[0]}"]
    red = [f1_score(f["true"] == "red", f["predicted"] == "red") for f in (a, b)]
    expected = ["red", "200", f"{red[0]:.3f}", f"{red[1]:.3f}", f"{red[0] - red[1]:+.3f}", ""]
    assert texts(page, "#classes tr:has(td:text-is('red')) td") == expected
    counts = confusion_matrix(a["true"], a["predicted"], labels=run.classes)
    matrix = page.locator(".confusion").first
    boxes = {cell: cell.bounding_box() for cell in matrix.locator("b").all()}
    reading_order = sorted(boxes, key=lambda cell: (boxes[cell]["y"], boxes[cell]["x"]))
    assert [int(cell.inner_text()) for cell in reading_order] == counts.ravel().tolist()
    assert texts(matrix, ".true") == texts(matrix, ".predicted") == run.classes

    surest = a.nlargest(300, "confidence")
    half = f"{(surest['true'] == surest['predicted']).mean():.1%} right of 50% answered"
    assert texts(page, "#coverage title")[1] == half

    only_a = (a["predicted"] == a["true"]) & (b["predicted"] != b["true"])
    assert texts(page, "#quotes summary")[0] == f"Only A is right: {only_a.sum()} rows"
    shown = texts(page, "#quotes details:first-of-type .text")
    assert shown and set(shown) <= set(a["text"][only_a])
    neither = (a["predicted"] != a["true"]) & (b["predicted"] != b["true"])
    assert texts(page, "#quotes summary")[2] == f"Both are wrong: {neither.sum()} rows"
    surest_wrong = a[neither].nlargest(6, "confidence")["text"].tolist()
    assert texts(page, "#quotes details:last-of-type .text") == surest_wrong
    assert texts(page, "#audit td") == ["Test rows with a twin", "30", "600", "5.0%"]


@pytest.mark.parametrize("count", [3, 77])
def test_labels_and_texts_stay_text(run, open_report, count):
    markup = "</text></title></svg></td><script>document.title='ran'</script><img src=x>\"'{{7*7}}"
    run.classes = [f"{markup}{number}" for number in range(count)]
    run.text = markup
    tags = {schema.DATA_TAG: markup, schema.RULES_OFF_TAG: markup}
    page = open_report([run(markup + n, 0.7, params={markup: markup + n}, tags=tags) for n in "ab"])
    assert page.locator("script, img").count() == 0
    assert page.title() == "wine"
    assert set(texts(page, "#quotes .text")) == {markup}
    assert len(texts(page, "#classes tbody tr")) == count
    assert markup in page.inner_text("#leaderboard")
    assert f"Rules off: {markup}" in page.inner_text("header")


def test_one_sealed_run_makes_a_report(run, open_report):
    sealed = run(test=None, val=0.8)
    page = open_report([sealed])
    assert texts(page, "#leaderboard .score") == [f"{sealed.metrics['val_f1_macro']:.3f}"]
    assert "300 validation rows" in page.inner_text("header")
    assert page.locator(".confusion").count() == 1
    assert len(texts(page, "#quotes .text")) == 6


def test_lost_artifacts_leave_the_leaderboard(run, open_report):
    runs = [run("bow", 0.9), run("lda", 0.6)]
    shutil.rmtree(runs[0].artifact(""))
    page = open_report(runs)
    assert texts(page, "#leaderboard .verdict") == ["no predictions", "baseline"]
    assert "missing" in page.inner_text("#audit")


@pytest.mark.parametrize("count", [4, 40])
def test_a_phone_shows_the_score_and_the_verdict_and_no_wider_page(run, open_report, count):
    run.classes = [f"PAYMENT_METHOD_UNKNOWN_OR_WITHDRAWN_{number}" for number in range(count)]
    run.text = "https://example.org/" + "x" * 200
    runs = [
        run(
            f"tfidf+embeddings+lda{n}",
            0.9 - n / 9,
            val=0.8 - n / 9,
            params={"model": f"linear_svm{n}", "data.path": "/long" * 20 + str(n)},
        )
        for n in range(6)
    ]
    page = open_report(runs)
    page.set_viewport_size({"width": 360, "height": 740})
    page.locator("details").evaluate_all("all => all.forEach(each => each.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    for cell in page.locator("#leaderboard .score, #leaderboard .verdict").all():
        box = cell.bounding_box()
        assert 0 < box["x"] < box["x"] + box["width"] <= 360 - 14


def test_every_learning_curve_is_drawn(run, open_report):
    sizes = [(f"f{number}", size) for number in range(9) for size in (100, 1000)]
    runs = [
        run(name, n_train=n, params={"split.train_rows": str(n)}, rows=range(30))
        for name, n in sizes
    ]
    assert open_report(runs).locator("#learning polyline").count() == 9


def test_a_baseline_is_set_beside_the_best(run, open_report):
    page = open_report([run("a", 0.9), run("b", 0.8), run("c", 0.6), run("d", 0.3)], baseline="c")
    finding = page.inner_text("#finding")
    assert "against c, svm, 2 are better by more than noise, and 1 is worse" in finding
    assert texts(page, "#classes .key > span") == ["A a, svm", "B c, svm"]


def test_numbers_rank_by_the_lowest_error_and_show_the_largest_misses(run, open_report):
    run.kind = "number"
    runs = [run("bow", 0.4), run("none", 0.9, params={"model": "transformer"})]
    page = open_report(runs)
    frames = [pd.read_parquet(each.artifact(schema.PREDICTIONS)) for each in runs[::-1]]
    misses = [(frame["true"] - frame["predicted"]).abs() for frame in frames]
    assert texts(page, "#leaderboard .score") == [f"{each.mean():.2f}" for each in misses]
    assert texts(page, "#leaderboard .verdict") == ["best", "worse"]
    assert texts(page, "#leaderboard .run b") == ["transformer", "bow, svm"]
    largest = texts(page, "#quotes details:last-of-type .text")[0]
    assert largest == frames[0]["text"][misses[0].idxmax()]
    assert page.locator(".scatter").count() == 2
    assert "F1" not in page.inner_text("body")
    best, other = build(runs).records
    assert other["difference_low"] < other["mae"] - best["mae"] < other["difference_high"]


def test_a_score_too_large_for_an_interval_is_still_reported(run, open_report):
    run.kind = "number"
    (huge := run()).metrics.update(mae=2.5e298, mae_low=float("nan"), mae_high=float("nan"))
    assert texts(open_report([huge]), "#leaderboard .score") == ["2.5e+298"]


def test_label_sets_are_compared_label_by_label(run, open_report):
    run.kind = "label_sets"
    runs = [run("bow", 0.9), run("lda", 0.5)]
    page = open_report(runs)
    frames = [pd.read_parquet(each.artifact(schema.PREDICTIONS)) for each in runs]
    red = [[["red" in each for each in f[side]] for side in ("true", "predicted")] for f in frames]
    a, b = (f1_score(*sides) for sides in red)
    assert texts(page, "#classes tr:has(td:text-is('red')) td")[2:4] == [f"{a:.3f}", f"{b:.3f}"]
    assert texts(page, "#leaderboard .verdict") == ["best", "worse"]
    assert any(", " in text for text in texts(page, "#quotes .right"))
    assert page.locator(".confusion").count() == 0
    assert build(runs, metric="f1_micro").records[1]["verdict"] == "worse"


def with_costs(runs, *milliseconds):
    for each, ms in zip(runs, milliseconds, strict=True):
        each.metrics.update(ms_per_text=ms, model_mb=12.3)
    return runs


def test_the_report_names_and_plots_the_cheapest_run_that_is_as_good(run, open_report):
    runs = [run("big", 0.8, noise=9), run("small", 0.795, noise=9), run("tiny", 0.5)]
    page = open_report(with_costs(runs, 250, 0.4, 0.02))
    assert "from the best is small, svm, at 0.4 ms a text against 250" in page.inner_text(
        "#finding"
    )
    big, small, tiny = (dot.bounding_box() for dot in page.locator("#costs circle").all())
    assert big["y"] <= small["y"] < tiny["y"]
    along = (small["x"] - tiny["x"]) / (big["x"] - tiny["x"])
    assert along == pytest.approx(np.log(0.4 / 0.02) / np.log(250 / 0.02), abs=0.01)


@pytest.mark.parametrize("width", [1200, 1000, 720, 360])
def test_every_width_shows_every_number_on_one_line(run, open_report, width):
    runs = with_costs([run("bow", 0.9, val=0.9), run("lda", 0.6, val=0.6)], 0.37, 1234)
    page = open_report(runs)
    page.set_viewport_size({"width": width, "height": 900})
    record, shown = build(runs).records[1], page.inner_text("#leaderboard tbody tr:last-child")
    for name in ("val_precision_macro", "val_recall_macro", "f1_macro"):
        assert f"{record[name]:.3f}" in shown
    assert f"{record['difference_low']:+.3f} to {record['difference_high']:+.3f}" in shown
    assert "1.5 s" in shown and "1,234" in shown
    broken = page.evaluate(r"""() => {
        const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), found = [];
        while (walker.nextNode())
            for (const match of walker.currentNode.data.matchAll(/[-+]?\d[\d.,]*\d/g)) {
                const range = new Range();
                range.setStart(walker.currentNode, match.index);
                range.setEnd(walker.currentNode, match.index + match[0].length);
                if (range.getClientRects().length > 1 && match[0].length < 12) found.push(match[0]);
            }
        return found;
    }""")
    assert broken == []
    table = page.locator("#leaderboard table").bounding_box()
    assert table["x"] + table["width"] <= width


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs pdftotext on PATH")
def test_print_has_the_closed_sections_and_the_whole_of_both_matrices(run, open_report, tmp_path):
    run.classes = [f"intent_{number}_x" for number in range(77)]
    runs = [run(name, 1, params={"model.rarely_seen": "7"}) for name in ("bow", "lda")]
    open_report(runs).pdf(path=tmp_path / "report.pdf", format="A4")
    text = subprocess.check_output(["pdftotext", "-raw", tmp_path / "report.pdf", "-"], text=True)
    table, matrices = text.split("Confusion matrices")
    assert set(re.findall(r"intent_\d+_x", table)) == set(run.classes)
    assert [matrices.count(name) for name in run.classes] == [4] * 77
    assert "model.rarely_seen" in text


def test_a_label_that_no_font_has_gets_latin_letters_too(run, open_report, monkeypatch):
    monkeypatch.setattr(report_page, "font_for", lambda character: character == "é")
    run.classes = ["rosé", "हिन्दी"]
    page = open_report([run()])
    assert texts(page, ".confusion .true") == ["rosé", "हिन्दी (hindi)"]
    assert "हिन्दी (hindi)" in page.inner_text("#classes")


def test_the_report_shows_slices(run, open_report):
    runs = [run("bow", 0.9), run("lda", 0.6)]
    page = open_report(runs, by="length")
    last = build(runs, by="length").records[1]["slices"][-1]
    assert texts(page, "#by tr:last-child td")[:2] == ["lda, svm", f"{last['f1_macro']:.3f} ↓"]


def test_the_report_shows_what_auto_tried_and_the_labels_that_it_doubts(workdir, open_report):
    auto = sommelier.run([f"data.path='{TICKETS}'", "data.label=queue", "model=auto"])
    page = open_report([auto])
    trials = pd.read_csv(auto.artifact("trials.csv"))
    assert texts(page, "#candidates td:first-child") == trials["model"].tolist()
    assert texts(page, ".member td:last-child") == [f"{n:.0%}" for n in trials["share"] if n]
    suspects = pd.read_csv(auto.artifact("suspect_labels.csv"))
    assert texts(page, "#suspects .text") == suspects["text"][:6].tolist() != []

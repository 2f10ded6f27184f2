import shutil

import pandas as pd
import pytest
from sklearn.metrics import confusion_matrix, f1_score

from sommelier.comparison.exports import as_html
from sommelier.comparison.leaderboard import build
from sommelier.tracking import schema

playwright = pytest.importorskip("playwright.sync_api")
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

    def opened(runs):
        path.write_text(as_html(build(runs)), encoding="utf-8")
        page.goto(path.as_uri())
        return page

    yield opened
    page.close()
    assert requested == [path.as_uri()]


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
    assert texts(page, "#leaderboard .f1") == scores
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
    assert texts(page, "figure:first-child .count") == [str(count) for count in counts.ravel()]

    only_a = (a["predicted"] == a["true"]) & (b["predicted"] != b["true"])
    assert texts(page, "#disagreements summary")[0] == f"Only A is right: {only_a.sum()} rows"
    shown = texts(page, "#disagreements details:first-of-type .text")
    assert shown and set(shown) <= set(a["text"][only_a])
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
    assert set(texts(page, "#disagreements .text")) == {markup}
    assert len(texts(page, "#classes tbody tr")) == count
    assert markup in page.inner_text("#leaderboard")
    assert f"Rules off: {markup}" in page.inner_text("header")


def test_one_sealed_run_makes_a_report(run, open_report):
    sealed = run(test=None, val=0.8)
    page = open_report([sealed])
    assert texts(page, "#leaderboard .f1") == [f"{sealed.metrics['val_f1_macro']:.3f}"]
    assert "300 validation rows" in page.inner_text("header")
    assert page.locator(".confusion").count() == 1


def test_lost_artifacts_leave_the_leaderboard(run, open_report):
    runs = [run("bow", 0.9), run("lda", 0.6)]
    shutil.rmtree(runs[0].artifact(""))
    page = open_report(runs)
    assert texts(page, "#leaderboard .verdict") == ["best", "no predictions"]
    assert "missing" in page.inner_text("#audit")

import pytest

from sommelier.tracking.credentials import redact


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("http://ann:hunter2@host:5000/x", "http://***@host:5000/x"),
        ("at postgresql://ann:p@ss/w#rd@db/runs now", "at postgresql://***@db/runs now"),
        ("https://tok3n@host", "https://***@host"),
        (
            "mysql://db/runs?user=ann&password=hunter2&a=1",
            "mysql://db/runs?user=ann&password=***&a=1",
        ),
        ("http://a:b@one\nhttp://c:d@two", "http://***@one\nhttp://***@two"),
    ],
)
def test_secrets_are_starred_out(text, expected):
    assert redact(text) == expected


@pytest.mark.parametrize(
    "text", ["sqlite:////home/ann@work/mlflow.db", "http://host:5000 or ann@example.org", "key=3"]
)
def test_other_text_is_left_alone(text):
    assert redact(text) == text

import gzip
import zipfile

import numpy as np
import pytest
from gensim.models import KeyedVectors

from sommelier.errors import SommelierError
from sommelier.features import Glove, vector_file
from sommelier.features.vector_file import check_vectors, read_vectors
from sommelier.support import progress

TEXT = "the 0.5 -1 2e-1\nrosé 1 2 3\nplum 4 5 6\n".encode()
WORDS = ["plum", "absent", "rosé"]
EXPECTED = [[4, 5, 6], [0, 0, 0], [1, 2, 3]]


def binary(separator=b""):
    lines = [line.split() for line in TEXT.splitlines()]
    records = [word + b" " + np.array(rest, "<f4").tobytes() for word, *rest in lines]
    return b"3 3\n" + separator.join(records) + separator


@pytest.mark.parametrize(
    "content",
    [
        TEXT,
        b"3 3\n" + TEXT,
        b"\xef\xbb\xbf3 3\r\n" + TEXT.replace(b"\n", b" \r\n"),
        TEXT.replace(b" ", b"\t").strip(),
        b"\n" + TEXT + b"plum 7 8 9\n\n",
        TEXT.replace(b"plum", b"plum jam 7 8 9\nplum"),
        binary(),
        binary(b"\n"),
    ],
)
@pytest.mark.parametrize("suffix", [".txt", ".gz", ".zip"])
def test_every_layout_gives_the_same_vectors(tmp_path, content, suffix):
    path = tmp_path / f"vectors{suffix}"
    if suffix == ".zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("vectors.txt", content)
    else:
        path.write_bytes(gzip.compress(content) if suffix == ".gz" else content)
    check_vectors(path)
    assert read_vectors(path, WORDS).tolist() == EXPECTED


def test_a_cased_file_serves_lower_case_words(tmp_path):
    path = tmp_path / "cased.txt"
    path.write_text("Paris 1 0\nPARIS 2 0\nApple 3 0\napple 4 0\nÉTÉ 5 0\n", encoding="utf-8")
    assert read_vectors(path, ["paris", "apple", "été", "fig"])[:, 0].tolist() == [1, 4, 5, 0]

    notes = []
    listener = progress.Listener()
    listener.note = notes.append
    with progress.listening(listener):
        glove = Glove(path=path, output="mean")
        assert glove.fit_transform(["Paris, Paris, Paris", "fig"]).tolist() == [[1, 0], [0, 0]]
    assert glove.coverage_ == 0.5
    assert "50.0% of the 2 words" in notes[0] and "75.0% of their occurrences" in notes[0]


@pytest.mark.parametrize("as_binary", [False, True])
def test_files_saved_by_gensim(tmp_path, monkeypatch, as_binary):
    monkeypatch.setattr(vector_file, "BLOCK", 100)
    saved = KeyedVectors(7)
    saved.add_vectors([f"w{i}" for i in range(90)], np.random.default_rng(0).normal(size=(90, 7)))
    saved.save_word2vec_format(tmp_path / "vectors", binary=as_binary)
    words = saved.index_to_key[::-3]
    np.testing.assert_array_equal(read_vectors(tmp_path / "vectors", words), saved[words])


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("v.txt", b"", "no vectors"),
        ("v.txt", b"0 300\n", "no vectors"),
        ("v.csv", b"id,text\n1,plum\n", "line 1 is not a word and numbers"),
        ("v.txt", b"a list of words\n", "line 1"),
        ("v.txt", TEXT + b"oak 1 2", "line 4 is not a word and 3 numbers"),
        ("v.txt", TEXT.replace(b"4 5", b"4 4 5"), "line 3"),
        ("v.txt", TEXT.replace(b"2 3", b"nan 3"), "line 2"),
        ("v.txt", TEXT.decode().encode("latin-1"), "UTF-8"),
        ("v.txt", b"4 3\n" + TEXT, "promises 4 words, but it has 3"),
        ("v.bin", binary()[:-3], "breaks off after 2 of its 3"),
        ("v.bin", binary() + b"oak 123456789012", "goes on after"),
        ("v.gz", gzip.compress(TEXT, mtime=0)[:-12], "ended before"),
        ("v.gz", TEXT, "Not a gzipped file"),
        ("v.zip", TEXT, "not a zip file"),
    ],
)
def test_a_damaged_or_wrong_file_is_refused(tmp_path, name, content, reason):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(SommelierError, match=f"{reason}.*features.glove.path"):
        read_vectors(tmp_path / name, WORDS)


def test_a_zip_of_several_files_names_them(tmp_path):
    with zipfile.ZipFile(tmp_path / "glove.zip", "w") as archive:
        archive.writestr("50d.txt", TEXT)
        archive.writestr("200d.txt", TEXT)
    with pytest.raises(SommelierError, match=r"50d\.txt, 200d\.txt"):
        check_vectors(tmp_path / "glove.zip")

import numpy as np
import pytest

from sommelier.text.corpus import Corpus

THEMES = [
    ["cherry", "plum", "berry", "cassis", "tannin", "oak", "cedar", "smoke", "leather", "pepper"],
    ["lemon", "lime", "apple", "pear", "citrus", "mineral", "flint", "zest", "peach", "melon"],
    [
        "honey",
        "toffee",
        "caramel",
        "raisin",
        "fig",
        "walnut",
        "syrup",
        "apricot",
        "nectar",
        "cream",
    ],
]


@pytest.fixture(scope="session")
def themes():
    return THEMES


@pytest.fixture(scope="session")
def texts():
    """Text i draws its words from theme i % 3."""
    random = np.random.default_rng(0)
    return [" ".join(random.choice(THEMES[i % 3], random.integers(4, 14))) for i in range(600)]


@pytest.fixture(scope="session")
def corpus_of():
    """Tokenises at spaces. A token that ends in * is not a content word there."""

    def build(texts, unused=()):
        marked = [token for text in texts for token in text.split()]
        tokens = [token.rstrip("*") for token in marked]
        words = sorted({*tokens, *unused})
        return Corpus(
            texts,
            words,
            np.array([words.index(token) for token in tokens], np.int32),
            np.cumsum([0] + [len(text.split()) for text in texts]),
            np.array([not token.endswith("*") for token in marked], bool),
        )

    return build


@pytest.fixture(scope="session")
def theme_vectors(tmp_path_factory):
    """A GloVe file in which each theme's words lie close together."""
    random = np.random.default_rng(0)
    lines = [
        " ".join([word, *map(str, np.eye(3)[theme] * 5 + random.normal(0, 0.1, 3))])
        for theme, words in enumerate(THEMES)
        for word in words
    ]
    path = tmp_path_factory.mktemp("vectors") / "themes.txt"
    path.write_text("\n".join(lines))
    return path

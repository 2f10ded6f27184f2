"""The short list that `model=auto` tries: which features, and which models on which of them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy import sparse

from sommelier.features.blocks import Matrix
from sommelier.features.bow import BagOfWords
from sommelier.features.chars import CharNGrams
from sommelier.features.length import Length
from sommelier.features.tfidf import Tfidf
from sommelier.features.w2v import Word2Vec
from sommelier.learners.component import Component
from sommelier.learners.extraction import Extraction
from sommelier.models.kernel_ridge import KernelRidge
from sommelier.models.linear import LinearSVM, Logistic
from sommelier.models.mlp import MLP
from sommelier.models.naive_bayes import NaiveBayes
from sommelier.models.ratio_logistic import RatioLogistic
from sommelier.tasks import Task
from sommelier.text.words import Words

PRESENCE = "presence"
"""A block of which words and pairs occur. It is tried alone, and never joined to the others."""
LENGTH_WEIGHT = 0.15
"""Three columns must not have as much say as all the words."""
_MANY_CHARACTERS = 5_000_000
_TOO_MANY_CHARACTERS = 60_000_000
_KERNEL_ROWS = 80_000
_KERNEL_CLASSES = 200
_RATIO_CLASSES = 30
_NARROW = 8
_WIDE = 1024


@dataclass(frozen=True)
class Recipe:
    model: str
    estimator: Any
    blocks: tuple[str, ...]
    final: dict[str, Any] = field(default_factory=dict)
    """Settings that cost more, for the fit on all rows."""

    @property
    def features(self) -> str:
        return "+".join(self.blocks)


def own_features(given: Extraction, texts: list[str], task: Task, seed: int) -> Extraction:
    """Words and characters, with rarer and longer runs left out as the texts grow."""
    size = sum(map(len, texts))
    few = size < _MANY_CHARACTERS
    min_df = 1 if size < 20_000 else 2 if few else 5 if size < _TOO_MANY_CHARACTERS else 10
    extractors = {
        "tfidf": Tfidf(min_df=min_df),
        "chars": CharNGrams(ngrams=(2, 5) if few else (1, 4), min_df=min_df),
        "length": Length(),
        PRESENCE: BagOfWords(ngrams=(1, 2), binary=True, min_df=1 if size < 2_000_000 else min_df),
    }
    if size >= _TOO_MANY_CHARACTERS:
        del extractors["chars"]
    elif not few and not task.has_classes:
        extractors["w2v"] = Word2Vec(output="mean", random_state=seed)
    text = given.text
    if type(text.estimator) is Words:
        text = text.changed({"punctuation": True, "min_length": 1})
    components = {name: Component.of(each) for name, each in extractors.items()}
    return replace(given, text=text, extractors=components, weights={"w2v": 0.7} | given.weights)


def recipes(
    blocks: Mapping[str, Matrix],
    encoders: tuple[str, ...],
    task: Task,
    rows: int,
    named: bool,
    seed: int,
) -> Iterator[Recipe]:
    """Every model on the sparse blocks together; a few on each block alone, and on all.

    `encoders` names the blocks of embeddings, which get models of their own. `named` says that the
    user chose the features.
    """
    joined = tuple(name for name in blocks if name not in (PRESENCE, *encoders))
    dense = [n for n in joined if not sparse.issparse(blocks[n]) and blocks[n].shape[1] > _NARROW]
    apart = dense if named else []
    main = tuple(name for name in joined if name not in apart)
    linear: dict[str, Any] = {"class_weight": "sqrt", "tol": 0.02, "random_state": seed}

    def svm(cost: float, names: tuple[str, ...]) -> Recipe:
        return Recipe(f"linear_svm(C={cost:g})", LinearSVM(C=cost, **linear), names)

    def logreg(names: tuple[str, ...]) -> Iterator[Recipe]:
        if task.has_classes:
            yield Recipe("logreg", Logistic(C=20, **linear), names)

    def network(names: tuple[str, ...]) -> Recipe:
        shape: dict[str, Any] = {"dropout": 0.6, "learning_rate": 1.25}
        if not task.has_classes:
            shape = {"hidden": 64, "epochs": 4, "dropout": 0.4, "learning_rate": 2.0}
        mlp = MLP(networks=1, balance=0, random_state=seed, **shape)
        return Recipe("mlp", mlp, names, {"networks": 6})

    def kernel(names: tuple[str, ...]) -> Iterator[Recipe]:
        from sommelier.models.svm import KernelSVC

        if task.exclusive and rows <= _KERNEL_ROWS and len(task.classes) <= _KERNEL_CLASSES:
            settings: dict[str, Any] = {
                "class_weight": "balanced",
                "break_ties": True,
                "correct_intercepts": True,
            }
            svc = KernelSVC(C=5, gamma_factor=0.5, damp_long_texts=True, **settings)
            yield Recipe("svm", svc, names)

    def counting(names: tuple[str, ...]) -> Iterator[Recipe]:
        if not task.has_classes or any(blocks[name].min() < 0 for name in names):
            return
        if task.exclusive:
            yield Recipe("nb", NaiveBayes(alpha=0.3), names)
        if len(task.classes) <= _RATIO_CLASSES:
            yield Recipe("ratio_logreg", RatioLogistic(random_state=seed), names)

    if main:
        yield from (svm(0.12, main), svm(2, main), *logreg(main), network(main))
        yield from counting(tuple(name for name in main if name != "length") or main)
        if named and all(_are_counts(blocks[name]) for name in main):
            yield from kernel(main)
    for name, block in blocks.items():
        if name == PRESENCE:
            yield from counting((name,))
        elif name in encoders:
            yield Recipe("kernel_ridge(alpha=0.5)", KernelRidge(alpha=0.5, gamma=0.5), (name,))
            if block.shape[1] <= _WIDE:
                yield from logreg((name,))
                if not task.exclusive:
                    yield network((name,))
        elif name in apart:
            yield from (svm(0.5, (name,)), *logreg((name,)), *kernel((name,)))
            if not (main and task.exclusive):
                yield network((name,))
        elif sparse.issparse(block) and len(main) > 1:
            yield svm(0.5, (name,))
    if apart and len(joined) > 1:
        yield from (svm(0.5, joined), *logreg(joined), network(joined))
    if encoders:
        yield Recipe("kernel_ridge(alpha=0.15)", KernelRidge(alpha=0.15), encoders)


def _are_counts(block: Matrix) -> bool:
    values = block.data if sparse.issparse(block) else block
    return bool(np.array_equal(values, np.rint(values)))

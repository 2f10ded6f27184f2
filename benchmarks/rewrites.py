"""What the rewrites of library functions gain: python -m benchmarks.rewrites DATA_FOLDER

Each part is timed beside the library's on a sample, and scaled to the training rows of the wine
file. The ratio is that of a cold command with the library's time in place of Sommelier's. All
times are CPU seconds. The tagger needs NLTK_DATA.
"""

import os
import sys
import time
from pathlib import Path

import gensim
import nltk
import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC

from benchmarks.commands import cold, sommelier
from sommelier.features import CharNGrams, Tfidf, Topics, Word2Vec
from sommelier.features.vector_file import read_vectors
from sommelier.models.linear import LinearSVM
from sommelier.text.content_words import ContentWords

TRAINING_ROWS = 64_000
GLOVE_TIMES = 400_000 * 200 / (29_282 * 50)  # GloVe 6B 200d, in units of the sample file


def seconds(work, rows):
    work(50)  # imports and compiled code
    start = time.process_time()
    work(rows)
    return (time.process_time() - start) * TRAINING_ROWS / rows


def command_seconds(*arguments):
    with cold():
        start = sum(os.times()[2:4])
        sommelier(*arguments)
        return sum(os.times()[2:4]) - start


def gensim_topics(texts):
    tokens = [gensim.utils.simple_preprocess(text) for text in texts]
    words = gensim.corpora.Dictionary(tokens)
    counts = [words.doc2bow(each) for each in tokens]
    settings = {"passes": 2, "iterations": 15, "alpha": 0.4, "eta": 0.05, "eval_every": None}
    gensim.models.LdaModel(counts, 100, words, **settings).inference(counts)


def gensim_vectors(texts):
    """With one worker, as only then does it repeat."""
    tokens = [gensim.utils.simple_preprocess(text) for text in texts]
    gensim.models.Word2Vec(tokens, vector_size=200, window=8, sg=1, min_count=2, workers=1)


def parts(reviews):
    """Each part's name and features, a sample size, and our function of it and the library's."""
    texts, bands = reviews["description"].tolist(), np.digitize(reviews["points"], [83, 87, 90, 94])
    matrix, tagger, content = Tfidf().fit_transform(texts), nltk.PerceptronTagger(), ContentWords()
    linear = {"C": 0.5, "class_weight": "balanced"}

    def on_texts(*functions):
        return [lambda n, work=work: work(texts[:n]) for work in functions]

    def fits(*models):
        return [lambda n, model=model: model.fit(matrix[:n], bands[:n]) for model in models]

    def nltk_tags(some):
        return [tagger.tag(nltk.word_tokenize(text)) for text in some]

    words = TfidfVectorizer(ngram_range=(1, 2), min_df=2).fit_transform
    chars = TfidfVectorizer(analyzer="char_wb", ngram_range=(1, 4), min_df=2).fit_transform
    yield (
        "Linear SVM",
        "features=tfidf",
        len(texts),
        *fits(LinearSVM(**linear), LinearSVC(**linear)),
    )
    yield "Word TF-IDF", "features=tfidf", 16_000, *on_texts(Tfidf().fit, words)
    yield "Character TF-IDF", "features=chars", 8_000, *on_texts(CharNGrams().fit, chars)
    yield "LDA", "features=lda", 4_000, *on_texts(Topics(passes=2).fit, gensim_topics)
    yield "Skip-gram", "features=w2v", 4_000, *on_texts(Word2Vec(output="mean").fit, gensim_vectors)
    yield "Tokens and tags", "text=content_words", 2_000, *on_texts(content.transform, nltk_tags)


def main():
    folder = Path(sys.argv[1]).absolute()
    wine, glove = folder / "winemag-150k-part.csv.gz", folder / "glove.6B.50d.subset.txt.gz"
    common = f"data.path={wine}", "model=linear_svm"

    def report(name, option, ours, theirs, command):
        ratio = (command + theirs - ours) / command
        print(f"| {name} | `{option}` | {ours:.1f} | {theirs:.1f} | {command:.1f} | {ratio:.1f}× |")

    print("| Part | Option | Sommelier | Library | Command | Ratio |\n|---|---|--:|--:|--:|--:|")
    reviews, commands = pd.read_csv(wine).drop_duplicates("description")[:TRAINING_ROWS], {}
    for name, option, rows, ours, theirs in parts(reviews):
        times = seconds(ours, rows), seconds(theirs, rows)
        commands[option] = commands.get(option) or command_seconds(*common, option)
        report(name, option, *times, commands[option])

    start = time.process_time()
    vectors = gensim.models.KeyedVectors.load_word2vec_format(glove, no_header=True)
    middle = time.process_time()
    read_vectors(glove, vectors.index_to_key[::25])
    ours, theirs = GLOVE_TIMES * (time.process_time() - middle), GLOVE_TIMES * (middle - start)
    command = command_seconds(*common, "features=glove", f"features.glove.path={glove}")
    report("Reading GloVe 6B 200d", "features=glove", ours, theirs, command + ours)


if __name__ == "__main__":
    main()

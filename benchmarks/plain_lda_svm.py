"""The main job on the stock stack: NLTK, gensim and scikit-learn's SVC.

Usage: plain_lda_svm.py WINE_FILE TEST_PREDICTIONS SETTINGS_JSON
It scores the rows that Sommelier's run scored, and prints its macro F1.
"""

import json
import math
import sys

import numpy as np
import pandas as pd
from gensim import corpora, matutils, models
from nltk import word_tokenize
from sklearn.metrics import f1_score
from sklearn.svm import SVC

wine_file, test_predictions, settings_json = sys.argv[1:]
settings = json.loads(settings_json)
lda_settings, svm_settings = settings["features"]["lda"], settings["model"]

reviews = pd.read_csv(wine_file).drop_duplicates("description")
reviews = reviews[reviews.groupby("variety")["variety"].transform("size") >= 200]
bands = np.searchsorted(settings["target"]["cuts"], reviews["points"], side="right")
tested = reviews.index.isin(pd.read_parquet(test_predictions)["row"])
texts = reviews["description"].str.replace(r"\b\d\d[-–]\d{2,3}\b", "", regex=True).str.lower()
tokens = [
    [word for word in word_tokenize(text.replace(".", " "), preserve_line=True) if len(word) > 1]
    for text in texts
]

training = [words for words, is_tested in zip(tokens, tested, strict=True) if not is_tested]
dictionary = corpora.Dictionary(training)
dictionary.filter_extremes(lda_settings["min_df"], lda_settings["max_df"], keep_n=None)
corpus = [dictionary.doc2bow(words) for words in training]
topics = lda_settings["topics"]
lda = models.LdaModel(
    corpus,
    num_topics=topics,
    id2word=dictionary,
    chunksize=lda_settings["chunk"],
    passes=math.ceil(40 / math.ceil(len(corpus) / lda_settings["chunk"])),
    iterations=lda_settings["iterations"],
    alpha=min(np.mean([len(words) for words in training]) / topics, 0.5),
    eta=lda_settings["eta"],
    minimum_probability=0,
    eval_every=None,
    random_state=0,
)
shares = matutils.corpus2dense(lda[[dictionary.doc2bow(words) for words in tokens]], topics).T

svm = SVC(
    C=svm_settings["C"],
    gamma=svm_settings["gamma_factor"] / (topics * shares[~tested].var()),
    class_weight=svm_settings["class_weight"],
    break_ties=svm_settings["break_ties"],
)
predicted = svm.fit(shares[~tested], bands[~tested]).predict(shares[tested])
print(f1_score(bands[tested], predicted, average="macro"))

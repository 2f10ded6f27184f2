"""The dozen lines that Sommelier's everyday command stands in for.

python plain_tfidf.py train FILE  |  python plain_tfidf.py predict FILE
"""

import pickle
import sys
from pathlib import Path

import pandas as pd

action, file = sys.argv[1:]
table = pd.read_csv(file)
if action == "predict":
    model = pickle.loads(Path("plain.pkl").read_bytes())
    table.assign(predicted=model.predict(table["description"])).to_csv("plain.csv", index=False)
else:
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.metrics import f1_score
    from sklearn.model_selection import train_test_split
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    table = table.drop_duplicates("description")
    table = table[table.groupby("variety")["variety"].transform("size") >= 200]
    bands = pd.cut(table["points"], [0, 82, 86, 89, 93, 97, 100], labels=False)
    split = train_test_split(
        table["description"], bands, test_size=0.2, stratify=bands, random_state=0
    )
    words = TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True)
    model = make_pipeline(words, LinearSVC(C=0.5, class_weight="balanced")).fit(split[0], split[2])
    print(f1_score(split[3], model.predict(split[1]), average="macro"))
    Path("plain.pkl").write_bytes(pickle.dumps(model))

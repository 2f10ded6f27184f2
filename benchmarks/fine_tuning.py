"""Fine-tuning beside the Hugging Face Trainer: python -m benchmarks.fine_tuning FILE [--rows N]

FILE is a CSV file with the texts in its first column and the labels in its second. Both sides
train the same model for the same epochs on one sample, and are scored on another. The Trainer
keeps its defaults, pads each batch to its longest text, and saves no checkpoint. Its time is that
of train() alone; Sommelier's is all of fit(), with loading, tokenising and storing. It needs the
accelerate package.
"""

import argparse
import tempfile
import time

import pandas as pd
import transformers
from sklearn.metrics import f1_score

from sommelier.models.transformer import Transformer

LEAST_RATIO = 2


def trainer(model, texts, labels, folder):
    """The Trainer's train and predict functions."""
    transformers.set_seed(0)
    tokenizer = transformers.AutoTokenizer.from_pretrained(model.name)
    network = transformers.AutoModelForSequenceClassification.from_pretrained(
        model.name, num_labels=int(labels.max()) + 1, use_kernels=False
    )

    def tokenised(texts):
        return [tokenizer(text, truncation=True, max_length=model.max_tokens) for text in texts]

    rows = [{**row, "labels": int(y)} for row, y in zip(tokenised(texts), labels, strict=True)]
    settings = transformers.TrainingArguments(
        folder, num_train_epochs=model.epochs, save_strategy="no", disable_tqdm=True
    )
    peer = transformers.Trainer(network, settings, train_dataset=rows, processing_class=tokenizer)
    return peer.train, lambda texts: peer.predict(tokenised(texts)).predictions.argmax(axis=1)


def measure(name, train, predict, texts, labels):
    wall, cpu = time.perf_counter(), time.process_time()
    train()
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    score = f1_score(labels, predict(texts), average="macro")
    print(f"{name:10} {wall:7.1f} s {cpu:7.1f} CPU s   macro F1 {score:.4f}", flush=True)
    return wall, cpu, score


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("--rows", type=int, default=1000, help="to train on")
    parser.add_argument("--scored", type=int, default=1000, help="rows to score")
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--model", default=Transformer().name)
    arguments = parser.parse_args()
    table = pd.read_csv(arguments.file).iloc[:, :2].dropna().drop_duplicates()
    table = table.sample(frac=1, random_state=0)[: arguments.rows + arguments.scored]
    texts, labels = table.iloc[:, 0].tolist(), pd.factorize(table.iloc[:, 1])[0]
    training = texts[: arguments.rows], labels[: arguments.rows]
    scored = texts[arguments.rows :], labels[arguments.rows :]

    model = Transformer(name=arguments.model, epochs=arguments.epochs, random_state=0)
    model.inputs()
    with tempfile.TemporaryDirectory() as folder:
        theirs = measure("Trainer", *trainer(model, *training, folder), *scored)
    ours = measure("Sommelier", lambda: model.fit(*training), model.predict, *scored)
    ratio, gain = theirs[0] / ours[0], ours[2] - theirs[2]
    print(f"{ratio:.2f}× ({theirs[1] / ours[1]:.2f}× in CPU time), macro F1 {gain:+.4f}")
    raise SystemExit(int(ratio < LEAST_RATIO or gain < 0))


if __name__ == "__main__":
    main()

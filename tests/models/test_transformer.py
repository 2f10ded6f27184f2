import json
import pickle
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import special
from sklearn.base import clone, is_regressor

import sommelier
from sommelier.errors import SommelierError
from sommelier.models.transformer import Transformer
from sommelier.support import progress
from sommelier.support.parallel import single_threaded_blas
from tests.tiny_encoder import write_bert

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
training = pytest.importorskip("sommelier.encoders.fine_tuning")

FRUITS = ["plum", "lime", "fig"]


def examples(count, seed):
    """Each text names one fruit, among some oak."""
    random = np.random.default_rng(seed)
    labels = random.choice(FRUITS, count)
    words = [[label] * 2 + ["oak"] * random.integers(5) for label in labels]
    return [" ".join(random.permutation(each)) for each in words], labels


TEXTS, LABELS = examples(50, seed=0)
NEW_TEXTS, NEW_LABELS = examples(30, seed=1)


@pytest.fixture(scope="module", autouse=True)
def one_core():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OMP_NUM_THREADS", "1")
        yield


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return Transformer(name=str(write_bert(tmp_path_factory.mktemp("bert"))), random_state=0)


@pytest.fixture(scope="module")
def fitted(model):
    return clone(model).fit(TEXTS, LABELS)


@pytest.fixture
def brief(model):
    return clone(model).set_params(epochs=1)


@pytest.fixture
def copied(brief, tmp_path):
    return brief.set_params(name=shutil.copytree(brief.name, tmp_path / "copy"))


def test_it_learns_classes_from_fifty_rows(fitted):
    assert fitted.predict(NEW_TEXTS).tolist() == NEW_LABELS.tolist()
    steps, losses = zip(*fitted.curves_["train_loss"], strict=True)
    assert steps == tuple(range(1, 71))
    assert losses[-1] < losses[0] / 3


def test_it_learns_numbers_in_their_own_units(model):
    prices = {"plum": 1000, "lime": 1100, "fig": 1300}
    regressor = model.as_regressor().fit(TEXTS, [prices[label] for label in LABELS])
    assert is_regressor(regressor)
    assert np.abs(regressor.predict(NEW_TEXTS) - [prices[x] for x in NEW_LABELS]).mean() < 30


def test_it_learns_label_sets_with_a_label_that_no_row_has(model):
    def sets(labels):
        return np.column_stack([labels == "plum", labels != "fig", labels == "pear"])

    tagger = model.as_multilabel().fit(TEXTS, sets(LABELS))
    np.testing.assert_array_equal(tagger.decision_function(NEW_TEXTS) > 0, sets(NEW_LABELS))


def test_its_files_give_the_same_answers_in_transformers(fitted, tmp_path):
    for name, content in fitted.files_.items():
        (tmp_path / name).write_bytes(content)
    network = transformers.AutoModel.from_pretrained(tmp_path, dtype=torch.float32)
    tokenizer = transformers.AutoTokenizer.from_pretrained(fitted.name)
    texts = [*NEW_TEXTS, "", "plum " * 500]
    batch = tokenizer(texts, padding=True, truncation=True, max_length=24, return_tensors="pt")
    states, mask = network(**batch)[0].detach().numpy(), batch["attention_mask"].numpy()
    pooled = (states * mask[..., None]).sum(axis=1) / mask.sum(axis=1, keepdims=True)
    expected = special.softmax(pooled @ fitted.coef_.T + fitted.intercept_, axis=1)
    np.testing.assert_allclose(fitted.predict_proba(texts), expected, atol=1e-5)


def test_fitted_state_is_plain_and_needs_no_folder(copied):
    expected = copied.fit(TEXTS, LABELS).predict_proba(NEW_TEXTS)
    shutil.rmtree(copied.name)
    stored = pickle.dumps(copied)
    assert b"torch._" not in stored and b"TorchEncoder" not in stored
    np.testing.assert_array_equal(pickle.loads(stored).predict_proba(NEW_TEXTS), expected)


def test_the_seed_alone_decides_and_the_callers_generator_is_untouched(brief):
    def scores(seed):
        torch.rand(1)
        before = torch.get_rng_state()
        found = brief.set_params(random_state=seed).fit(TEXTS, LABELS).predict_proba(NEW_TEXTS)
        assert torch.equal(torch.get_rng_state(), before)
        return found

    first, other, again = map(scores, [0, 1, 0])
    np.testing.assert_array_equal(first, again)
    assert not np.array_equal(first, other)


def test_a_text_scores_the_same_in_any_batch(fitted):
    alone = [fitted.predict_proba([text])[0] for text in NEW_TEXTS]
    np.testing.assert_allclose(fitted.predict_proba(NEW_TEXTS), alone, atol=1e-6)
    assert fitted.predict_proba([]).shape == (0, 3)


def test_it_tells_its_time_early_on_the_jobs_cores_and_gives_them_back(brief, monkeypatch):
    class Listener(progress.Listener):
        def note(self, text):
            heard.append((text, torch.get_num_threads()))

    heard, before = [], torch.get_num_threads()
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    with progress.listening(Listener()), single_threaded_blas():
        brief.fit(TEXTS, LABELS)
        assert torch.get_num_threads() == 1
    [(text, threads)] = heard
    assert "takes about" in text
    assert (threads, torch.get_num_threads()) == (2, before)


def test_splitting_a_step_to_save_memory_changes_nothing(copied, monkeypatch):
    monkeypatch.setattr(training, "has_bfloat16", lambda device: False)
    whole = copied.fit(TEXTS, LABELS).curves_["train_loss"]
    monkeypatch.setattr(training, "CPU_BATCH_TOKENS", 20)
    np.testing.assert_allclose(copied.fit(TEXTS, LABELS).curves_["train_loss"], whole, rtol=1e-4)


def test_it_learns_in_bfloat16(model, monkeypatch):
    monkeypatch.setattr(training, "has_bfloat16", lambda device: True)
    assert clone(model).fit(TEXTS, LABELS).score(NEW_TEXTS, NEW_LABELS) == 1


def test_each_epoch_visits_every_row_once_with_little_padding():
    random = np.random.default_rng(0)
    lengths = random.integers(3, 200, 1000)
    batches = training.batches(lengths, 2, 32, seed=0)
    for epoch in batches[:32], batches[32:]:
        assert sorted(np.concatenate(epoch)) == list(range(1000))
    assert sum(lengths[rows[0]] * len(rows) for rows in batches) < 1.15 * 2 * lengths.sum()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"model_type": "own", "auto_map": {"AutoModel": "own.Model"}}, "own code is never run"),
        ({"model_type": "novel"}, "does not know it"),
        ({"num_hidden_layers": 2}, r"weights lack encoder\.layer\.1"),
    ],
)
def test_a_model_that_would_not_run_as_trained_is_refused(copied, change, message):
    path = copied.name / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(SommelierError, match=rf"{message}.*model\.name"):
        copied.fit(TEXTS, LABELS)


@pytest.mark.parametrize("name", ["config.json", "model.safetensors", "tokenizer.json"])
def test_a_damaged_or_missing_file_is_refused(copied, name):
    path = copied.name / name
    assert path in copied.inputs()
    for damage in lambda: path.write_bytes(path.read_bytes()[:100]), path.unlink:
        damage()
        with pytest.raises(SommelierError, match="Cannot use the model"):
            copied.fit(TEXTS, LABELS)


def test_divergence_is_an_error(brief):
    with pytest.raises(SommelierError, match=r"lower model\.learning_rate"):
        brief.set_params(learning_rate=1e20).fit(TEXTS, LABELS)


def test_without_the_extra_it_says_what_to_install(model, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(SommelierError, match=r"needs torch.*\[transformer\]"):
        model.check()


def test_checking_a_config_imports_no_pytorch(model):
    code = (
        "import sys, sommelier.features.embeddings, sommelier.models.transformer as module\n"
        "module.Transformer(name=sys.argv[1]).inputs()\n"
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code, model.name], check=True)


def test_a_run_saves_safetensors_that_predict_without_the_pretrained_model(copied, workdir):
    texts, labels = examples(80, seed=2)
    numbered = [f"{text} w{at * 7919}" for at, text in enumerate(texts)]
    pd.DataFrame({"text": numbered, "fruit": labels}).to_csv("fruit.csv", index=False)
    data = ["data=file", "data.path=fruit.csv", "data.text=text", "data.label=fruit"]
    result = sommelier.run([*data, "model=transformer", f"model.name={copied.name}"])
    shutil.rmtree(copied.name)
    assert list(workdir.rglob("*model.safetensors"))
    predicted = sommelier.load_model(result.run_id).predict([f"{x} {x} oak" for x in FRUITS])
    assert list(predicted) == FRUITS

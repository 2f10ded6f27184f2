import pickle
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec

import numpy as np
import pytest

import sommelier
from sommelier.encoders import vector_cache
from sommelier.encoders.base import Encoder
from sommelier.encoders.files import EXTRAS
from sommelier.errors import SommelierError
from sommelier.features.embeddings import Embeddings
from sommelier.support import cache
from tests.programs import SMALL, assert_models_repeat_themselves, predictions
from tests.tiny_encoder import (
    TABLE,
    WORDS,
    layers,
    lookup_graph,
    write_bert,
    write_configs,
    write_encoder,
)

pytestmark = pytest.mark.skipif(
    not all(map(find_spec, EXTRAS["embeddings"])), reason="needs the embeddings extra"
)

MEAN = {"1_Pooling/config.json": {"pooling_mode_mean_tokens": True}}
WHOLE = MEAN | {
    "modules.json": layers(Transformer="", Pooling="1_Pooling"),
    "sentence_bert_config.json": {"max_seq_length": 1},
}
MANY = [" ".join(WORDS[1 + int(digit)] for digit in np.base_repr(i, 4)) for i in range(100)]


@pytest.fixture
def model(tmp_path, monkeypatch):
    monkeypatch.setenv("SOMMELIER_CACHE", str(tmp_path / "cache"))

    def write(configs=MEAN, table=TABLE, quantised=False, folder=tmp_path / "model"):
        write_encoder(folder, configs, table, quantised)
        return Embeddings(model=str(folder))

    return write


@pytest.fixture
def encoded(monkeypatch):
    """Every text that reaches the model."""
    seen, encode = [], Encoder.encode

    def spy(self, texts, *rest):
        seen.extend(texts)
        return encode(self, texts, *rest)

    monkeypatch.setattr(Encoder, "encode", spy)
    return seen


@pytest.fixture
def hub(model, tmp_path, monkeypatch):
    """The model cellar/tiny as a download left it, with the network off."""
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    repository = tmp_path / "models--cellar--tiny"
    snapshot = repository / "snapshots" / ("a" * 40)
    model(WHOLE, folder=snapshot)
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text(snapshot.name)
    return snapshot


def unit(vector):
    return vector / np.linalg.norm(vector)


def test_a_model_that_names_no_pooling_is_refused_until_the_setting_does(model):
    with pytest.raises(SommelierError, match=r"1_Pooling/config\.json.*embeddings\.pooling"):
        model({}).inputs()
    for pooling, expected in [("cls", TABLE[1]), ("mean", TABLE[[1, 2, 2]].mean(axis=0))]:
        found = model({}).set_params(pooling=pooling).fit_transform(["plum lime lime", ""])
        np.testing.assert_allclose(found, [unit(expected), np.zeros(4)], rtol=1e-5)


def test_the_pooling_folder_is_the_one_that_the_layers_name(model):
    configs = MEAN | {"modules.json": layers(Transformer="", Pooling="pool")}
    with pytest.raises(SommelierError, match=r"has no pool/config\.json"):
        model(configs).fit([])
    extractor = model(configs | {"pool/config.json": {"pooling_mode": "cls"}})
    np.testing.assert_array_equal(extractor.fit_transform(["fig plum"]), TABLE[[3]])
    assert any(path.parent.name == "pool" for path in extractor.inputs())


@pytest.mark.parametrize(
    ("include_prompt", "prefix", "tokens"),
    [(True, "", [3, 1]), (True, "oak ", [4, 1]), (False, "", [1])],
)
def test_case_and_prompt_follow_the_model(model, include_prompt, prefix, tokens):
    configs = {
        "1_Pooling/config.json": {"pooling_mode": "mean", "include_prompt": include_prompt},
        "sentence_bert_config.json": {"do_lower_case": True},
        "config_sentence_transformers.json": {"prompts": {"q": "fig "}, "default_prompt_name": "q"},
    }
    found = model(configs).set_params(prefix=prefix).fit_transform(["PLUM"])
    np.testing.assert_allclose(found, [unit(TABLE[tokens].mean(axis=0))], rtol=1e-5)


@pytest.mark.parametrize("opset", [11, 18])
def test_only_the_default_model_is_rounded_and_no_text_sways_another(model, tmp_path, opset):
    from onnx import helper, load, numpy_helper, save

    weights = np.random.default_rng(1).normal(size=(4, 16)).astype(np.float32)

    def extractor(source, file=None):
        made = model(MEAN | {"config.json": {"_name_or_path": source}})
        export = load(tmp_path / "model/onnx/model.onnx")
        export.opset_import[0].version = opset
        export.graph.initializer.append(numpy_helper.from_array(weights, "weights"))
        export.graph.node.append(helper.make_node("MatMul", ["found", "weights"], ["product"]))
        export.graph.output[0].name = "product"
        save(export, tmp_path / "model/onnx/model.onnx")
        return made.set_params(file=file).fit([])

    default, words = "sentence-transformers/all-MiniLM-L6-v2", WORDS[1:]
    expected = [unit(vector) for vector in TABLE[1:] @ weights]
    for exact in extractor("BAAI/bge-small-en"), extractor(default, "onnx/model.onnx"):
        np.testing.assert_allclose(exact.transform(words), expected, atol=1e-6)
    rounded = extractor(default)
    together = rounded.transform(words)
    assert 1e-4 < np.abs(together - expected).max() < 1 / 63
    np.testing.assert_array_equal(together, [rounded.transform([word])[0] for word in words])


@pytest.mark.pytorch
@pytest.mark.parametrize("pooling", [None, "mean", "cls", "max", "lasttoken"])
def test_a_model_with_no_export_gives_the_vectors_of_sentence_transformers(tmp_path, pooling):
    reference = pytest.importorskip("sentence_transformers").SentenceTransformer
    configs = {
        "modules.json": layers(Transformer="", Pooling="pool"),
        "pool/config.json": {
            "word_embedding_dimension": 32,
            "pooling_mode": pooling,
            "include_prompt": False,
        },
        "sentence_bert_config.json": {"max_seq_length": 7, "do_lower_case": True},
        "config_sentence_transformers.json": {"prompts": {"q": "fig "}, "default_prompt_name": "q"},
    }
    write_configs(write_bert(tmp_path), configs if pooling else {})
    texts = ["Plum lime", "oak", "", "fig plum lime oak " * 20]
    expected = reference(str(tmp_path), device="cpu", local_files_only=True).encode(
        texts, normalize_embeddings=not pooling
    )
    extractor = pickle.loads(pickle.dumps(Embeddings(model=tmp_path).fit([])))
    np.testing.assert_allclose(extractor.transform(texts), expected, atol=1e-5)


@pytest.mark.pytorch
@pytest.mark.parametrize(("bfloat16", "tolerance"), [(False, 1e-5), (True, 0.02)])
def test_inner_layers_are_those_of_transformers(tmp_path, monkeypatch, bfloat16, tolerance):
    transformers = pytest.importorskip("transformers")
    monkeypatch.setattr("sommelier.encoders.torch_encoder.has_bfloat16", lambda device: bfloat16)
    extractor = Embeddings(model=write_bert(tmp_path, depth=6), prefix="oak ", layers="inner")
    vectors = extractor.fit_transform(MANY)
    network = transformers.AutoModel.from_pretrained(tmp_path).bfloat16().float()
    ids = transformers.AutoTokenizer.from_pretrained(tmp_path)("oak lime fig", return_tensors="pt")
    states = [
        s[0].detach().numpy() for s in network(**ids, output_hidden_states=True).hidden_states
    ]
    parts = [*(states[layer].mean(axis=0) for layer in (6, 5, 4, 2)), *states[3][[0, 2]]]
    found = extractor.encoder_.encode(["oak lime fig"])[0]
    np.testing.assert_allclose(found, np.hstack([*map(unit, parts)]), atol=tolerance)
    np.testing.assert_allclose(vectors.mean(axis=0), 0, atol=1e-3)
    assert vectors[:, :32].var(axis=0).sum() == pytest.approx(2 / 6.4, rel=0.01)
    np.testing.assert_allclose(extractor.transform(MANY[7:9]), vectors[7:9], atol=10 * tolerance)
    with pytest.raises(SommelierError, match="no inner layers"):
        extractor.set_params(file="model.onnx").check()


def spoil_export(folder, fault):
    """Give a folder an ONNX export of the kind that some real models ship."""
    import onnx

    export = onnx.load_from_string(lookup_graph(np.tile(TABLE, (2, 3))[:9, :9], False))
    if fault == "position_ids":
        export.graph.input.append(onnx.helper.make_tensor_value_info(fault, 7, None))
        export.graph.node[0].input[1] = fault
    elif fault == "logits":
        export.graph.output[0].name = export.graph.node[0].output[0] = fault
    if fault != "vocabulary":
        table = onnx.numpy_helper.from_array(np.tile(TABLE, (2, 1)), "table")
        export.graph.initializer[0].CopyFrom(table)
    outside = {"save_as_external_data": fault == "external data", "size_threshold": 0}
    onnx.save(export, folder / "model.onnx", **outside)


@pytest.mark.pytorch
@pytest.mark.parametrize("fault", ["logits", "vocabulary", "position_ids", "external data"])
def test_the_weights_run_where_the_export_gives_no_token_vectors(tmp_path, fault):
    pytest.importorskip("transformers")
    extractor = Embeddings(model=write_bert(tmp_path))
    expected = extractor.fit_transform(["plum fig"])
    spoil_export(tmp_path, fault)
    np.testing.assert_array_equal(extractor.fit_transform(["plum fig"]), expected)
    assert tmp_path / "model.safetensors" in extractor.inputs()
    cause = "gives logits" if fault in ("logits", "vocabulary") else "cannot be run"
    with pytest.raises(SommelierError, match=cause):
        Embeddings(model=tmp_path, file="model.onnx").fit([])
    (tmp_path / "model.safetensors").unlink()
    with pytest.raises(SommelierError, match=rf"{cause}.*no model\.safetensors"):
        extractor.fit([])


@pytest.mark.pytorch
def test_a_model_that_transformers_has_built_in_runs_without_its_own_code(tmp_path):
    transformers = pytest.importorskip("transformers")
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = transformers.AutoConfig.for_model("nomic_bert", vocab_size=9, **sizes)
    config.auto_map = {"AutoConfig": "own.Config", "AutoModel": "own.NomicBertModel"}
    network = transformers.NomicBertModel(config).eval()
    network.save_pretrained(write_bert(tmp_path))
    (tmp_path / "own.py").write_text("raise SystemExit")
    ids = transformers.BertTokenizer.from_pretrained(tmp_path)("plum fig", return_tensors="pt")
    expected = unit(network(**ids)[0][0].mean(dim=0).detach().numpy())
    found = Embeddings(model=tmp_path, pooling="mean").fit_transform(["plum fig"])
    np.testing.assert_allclose(found, [expected], atol=1e-6)


def test_a_model_in_use_leaves_nothing_in_the_cache(model):
    served = model().fit([]).transform(MANY)
    assert not cache.folder().exists()
    with cache.using():
        np.testing.assert_array_equal(model().fit_transform(MANY), served)
    assert cache.entries()


def test_half_a_surrogate_pair_is_an_unknown_word(model):
    np.testing.assert_allclose(model().fit_transform(["\ud83d"]), [unit(TABLE[0])], rtol=1e-5)


@pytest.mark.parametrize(
    ("pooling", "expected"),
    [
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, TABLE[3]),
        ({"pooling_mode_mean_tokens": True, "include_prompt": True}, TABLE[[3, 1]].mean(axis=0)),
        ({"pooling_mode": "max"}, TABLE[[3, 1]].max(axis=0)),
    ],
)
def test_the_models_config_decides_pooling_and_length(model, pooling, expected):
    configs = {
        "1_Pooling/config.json": pooling,
        "modules.json": [{"type": "sentence_transformers.models.Pooling"}],
        "sentence_bert_config.json": {"max_seq_length": 2},
    }
    found = model(configs).set_params(prefix="fig ").fit_transform(["plum oak"])
    np.testing.assert_allclose(found, [expected], rtol=1e-5)


@pytest.mark.parametrize("quantised", [False, True])
def test_a_text_gets_the_same_vector_in_any_batch(model, quantised):
    extractor = model(quantised=quantised)
    together = extractor.fit_transform(MANY + MANY[:3])
    alone = [extractor.transform([text])[0] for text in MANY + MANY[:3]]
    np.testing.assert_array_equal(together, alone)


@cache.using()
def test_each_text_is_encoded_once_across_runs_and_parallel_jobs(model, encoded):
    extractor = model().fit([])
    with ThreadPoolExecutor(2) as pool:
        first, _ = pool.map(cache.using()(extractor.transform), [MANY[:60], MANY[40:]])
    np.testing.assert_array_equal(model().fit_transform(MANY[::-1])[:39:-1], first)
    assert sorted(encoded) == sorted(MANY)


@cache.using()
def test_another_model_does_not_reuse_the_cache(model):
    np.testing.assert_array_equal(
        model().fit_transform(MANY), -model(table=-TABLE).fit_transform(MANY)
    )


@cache.using()
def test_damaged_and_evicted_files_are_recomputed(model, encoded, monkeypatch):
    monkeypatch.setattr(vector_cache, "SHARD", 25)
    expected = model().fit_transform(MANY)
    flipped, cut, evicted, _ = cache.entries()
    content = bytearray(flipped.read_bytes())
    content[-250] ^= 1
    flipped.write_bytes(content)
    cut.write_bytes(cut.read_bytes()[:300])
    evicted.unlink()
    encoded.clear()
    np.testing.assert_array_equal(model().fit_transform(MANY), expected)
    assert len(encoded) == 75


def test_the_pickle_carries_the_model(model):
    extractor = model()
    expected = extractor.fit_transform(["plum fig"])
    shutil.rmtree(extractor.model)
    restored = pickle.loads(pickle.dumps(extractor))
    np.testing.assert_array_equal(restored.transform(["plum fig"]), expected)


@pytest.mark.parametrize("absent", [*WHOLE, "onnx/model.onnx", "tokenizer.json"])
def test_half_a_download_is_refused(hub, absent):
    (hub / absent).unlink()
    with pytest.raises(SommelierError, match="cellar/tiny"):
        Embeddings(model="cellar/tiny").fit([])


def test_a_downloaded_model_is_found_without_the_network(hub):
    extractor = Embeddings(model="cellar/tiny")
    assert set(extractor.inputs()) == {path for path in hub.rglob("*") if path.is_file()}
    np.testing.assert_array_equal(extractor.fit_transform(["fig plum"]), TABLE[[3]])
    with pytest.raises(SommelierError, match="cellar/other is no folder"):
        Embeddings(model="cellar/other").fit([])


def test_unusable_models_are_refused(model, monkeypatch):
    with pytest.raises(SommelierError, match=r"has no other\.onnx"):
        model().set_params(file="other.onnx").fit([])
    with pytest.raises(SommelierError, match=r"tokenizer\.json cannot be run"):
        model().set_params(file="tokenizer.json").fit([])
    with pytest.raises(SommelierError, match="Dense layer"):
        model({"modules.json": [{"type": "sentence_transformers.models.Dense"}]}).fit([])
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(SommelierError, match=r"needs onnxruntime.*\[embeddings\]"):
        Embeddings().check()


def test_the_default_model_knows_meaning_and_ignores_its_batch(real_data):
    extractor = Embeddings()
    try:
        extractor.inputs()
    except SommelierError:
        pytest.skip("the default model cannot be downloaded")
    texts = ["a sweet dessert wine", "a sugary pudding drink", "my card was declined"]
    vectors = extractor.fit_transform(texts)
    assert vectors[0] @ vectors[1] > vectors[0] @ vectors[2] + 0.3
    np.testing.assert_array_equal(extractor.transform(texts[1:2]), vectors[1:2])


def test_saved_models_need_neither_the_models_folder_nor_the_cache(model, workdir, tmp_path):
    folder = model().model
    results = sommelier.sweep(
        [
            *SMALL,
            "features=embeddings",
            f"features.embeddings.model={folder}",
            "model=svm,linear_svm,logreg,mlp,ordinal",
        ]
    )
    assert all(predictions(result)["predicted"].nunique() > 1 for result in results)
    shutil.rmtree(folder)
    shutil.rmtree(tmp_path / "cache")
    assert_models_repeat_themselves(results, tmp_path / "elsewhere")

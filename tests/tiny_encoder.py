"""Encoders of five words, written as Hugging Face folders: an ONNX export, and a random BERT."""

import json

import numpy as np

WORDS = ["[UNK]", "plum", "lime", "fig", "oak"]
TABLE = (np.random.default_rng(0).normal(size=(5, 4)) * [[1], [1], [1], [1], [50]]).astype("<f4")


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def message(*fields):
    """A protocol buffer from (field number, value) pairs."""
    return b"".join(
        varint(number << 3) + varint(value)
        if isinstance(value, int)
        else varint(number << 3 | 2) + varint(len(value)) + value
        for number, value in fields
    )


def lookup_graph(table, quantised):
    """An ONNX model that looks each token up in a table. Field numbers are onnx.proto's."""

    def node(operation, inputs, outputs):
        names = [(1, name) for name in inputs.split()] + [(2, name) for name in outputs.split()]
        return 1, message(*names, (4, operation))

    def tensor(name, element_type):
        return message((1, name), (2, message((1, message((1, element_type))))))

    nodes = [node(b"Gather", b"table input_ids", b"found")]
    if quantised:
        nodes.append(node(b"DynamicQuantizeLinear", b"found", b"bytes scale zero"))
        nodes.append(node(b"DequantizeLinear", b"bytes scale zero", b"rounded"))
    weights = message(
        *[(1, size) for size in table.shape], (2, 1), (8, b"table"), (9, table.tobytes())
    )
    ends = (11, tensor(b"input_ids", 7)), (12, tensor(b"rounded" if quantised else b"found", 1))
    graph = message(*nodes, (2, b"lookup"), (5, weights), *ends)
    return message((1, 8), (7, graph), (8, message((2, 13))))


def write_configs(folder, configs):
    for name, content in configs.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(json.dumps(content))


def layers(**folders):
    """A modules.json, from each layer's kind and folder."""
    return [
        {"idx": at, "name": str(at), "path": path, "type": f"sentence_transformers.models.{kind}"}
        for at, (kind, path) in enumerate(folders.items())
    ]


def write_bert(folder, words=WORDS[1:], depth=1):
    """A cased language model with random weights. It needs the transformer extra."""
    import torch
    from transformers import BertConfig, BertForMaskedLM, BertTokenizer

    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
    vocabulary = {token: number for number, token in enumerate(tokens)}
    BertTokenizer(vocab=vocabulary, do_lower_case=False).save_pretrained(folder)
    config = BertConfig(
        vocab_size=len(tokens),
        hidden_size=32,
        num_hidden_layers=depth,
        num_attention_heads=2,
        intermediate_size=32,
        max_position_embeddings=24,
    )
    with torch.random.fork_rng([]):
        torch.default_generator.manual_seed(0)
        BertForMaskedLM(config).save_pretrained(folder)
    return folder


def write_encoder(folder, configs=None, table=TABLE, quantised=False):
    vocabulary = {word: number for number, word in enumerate(WORDS)}
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": {"type": "Whitespace"},
        "model": {"type": "WordLevel", "vocab": vocabulary, "unk_token": "[UNK]"},
    }
    write_configs(folder, {"tokenizer.json": tokenizer} | (configs or {}))
    (folder / "onnx").mkdir(exist_ok=True)
    (folder / "onnx/model.onnx").write_bytes(lookup_graph(table, quantised))

"""How sentence-transformers would use a model, as the model's own files describe it."""

from pathlib import PurePosixPath
from typing import Any

from sommelier.encoders.base import POOLINGS
from sommelier.encoders.files import ModelFiles

_MODULES = "modules.json"
_TOKENS = "sentence_bert_config.json"
_PROMPTS = "config_sentence_transformers.json"
_POOLING_FLAGS = {"mean_tokens": "mean", "cls_token": "cls", "max_tokens": "max"}
_LANGUAGE_MODELS = ("ForMaskedLM", "ForPreTraining")

# The default model is an export of this one, which left its sentence-transformers files behind.
_MINILM = "sentence-transformers/all-MiniLM-L6-v2"
_MINILM_TOKENS = 256


def encoder_settings(
    files: ModelFiles, pooling: str, prefix: str, max_tokens: int | None
) -> dict[str, Any]:
    """An encoder's settings. The user's pooling, prefix and limit replace the model's."""
    modules = _modules(files)
    pooling_file = str(PurePosixPath(modules.get("Pooling", "1_Pooling"), "config.json"))
    pooled, tokens, prompts = map(files.config, [pooling_file, _TOKENS, _PROMPTS])
    parts = [modules, pooled, tokens]
    if not files.verified and any(parts) and not all(parts):
        raise files.refusal("it is only partly downloaded", "Run once with the network on.")
    if prompts.get("truncate_dim"):
        raise files.refusal("its truncate_dim is not supported")

    limit = tokens.get("max_seq_length") or files.token_limit()
    if is_default_model(files) and not tokens:
        limit = min(limit, _MINILM_TOKENS)
    default_prompt = (prompts.get("prompts") or {}).get(prompts.get("default_prompt_name"))
    if pooling == "auto" and (pooled or (not modules and _averages_tokens(files))):
        pooling = _pooling(files, pooled)
    if pooling not in POOLINGS:
        raise files.refusal(
            f"it has no {pooling_file} to say how its tokens make one vector",
            f"Set features.embeddings.pooling to the one on its model card: {', '.join(POOLINGS)}.",
        )
    return {
        "pooling": pooling,
        "normalise": not modules or "Normalize" in modules,
        "max_tokens": min(max_tokens, max(limit, files.token_limit())) if max_tokens else limit,
        "lower_case": bool(tokens.get("do_lower_case")),
        "prompt": prefix or default_prompt or "",
        "pool_prompt": bool(pooled.get("include_prompt", True)),
    }


def _modules(files: ModelFiles) -> dict[str, str]:
    """Each layer's kind, with its folder."""
    try:
        layers = [(m["type"].rpartition(".")[2], m.get("path")) for m in files.config(_MODULES)]
    except (AttributeError, KeyError, TypeError):
        raise files.refusal(f"its {_MODULES} is not a list of layers") from None
    expected = iter(["Transformer", "Pooling", "Normalize"])
    for kind, path in layers:
        if kind not in expected:
            raise files.refusal(f"its {kind} layer is not supported")
        if kind == "Transformer" and path not in (None, "", "."):
            raise files.refusal(f"its transformer lies in the subfolder {path}")
        if path and PurePosixPath(path).is_absolute():
            raise files.refusal(f"its {kind} layer lies outside it, in {path}")
    return {kind: "1_Pooling" if path is None else path for kind, path in layers}


def _pooling(files: ModelFiles, config: dict[str, Any]) -> str:
    flags = [key for key, on in config.items() if key.startswith("pooling_mode_") and on]
    modes = config.get("pooling_mode") or [flag.removeprefix("pooling_mode_") for flag in flags]
    mode = modes if isinstance(modes, str) else "+".join(modes) or "mean"
    mode = _POOLING_FLAGS.get(mode, mode)
    if mode not in POOLINGS:
        raise files.refusal(f"its pooling, {mode}, is not one of {', '.join(POOLINGS)}")
    return mode


def _averages_tokens(files: ModelFiles) -> bool:
    """A plain language model was trained with no pooling, and sentence-transformers averages."""
    architectures = files.config("config.json").get("architectures") or []
    return is_default_model(files) or any(name.endswith(_LANGUAGE_MODELS) for name in architectures)


def is_default_model(files: ModelFiles) -> bool:
    return files.config("config.json").get("_name_or_path") == _MINILM

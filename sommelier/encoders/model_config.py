"""How sentence-transformers would use a model, as the model's own files describe it."""

from typing import Any

from sommelier.encoders.base import POOLINGS
from sommelier.encoders.files import ModelFiles

_TOKENS = "sentence_bert_config.json"
_PROMPTS = "config_sentence_transformers.json"
_POOLING_FLAGS = {"mean_tokens": "mean", "cls_token": "cls", "max_tokens": "max"}
_LANGUAGE_MODELS = ("ForMaskedLM", "ForPreTraining")

# The default model is an export of this one, which left its sentence-transformers files behind.
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
_MINILM_TOKENS = 256


def encoder_settings(
    files: ModelFiles, pooling: str, prefix: str, max_tokens: int | None
) -> dict[str, Any]:
    """An encoder's settings. The user's pooling, prefix and limit replace the model's."""
    modules = {m["type"].rpartition(".")[2]: m.get("path") for m in files.config("modules.json")}
    if others := modules.keys() - {"Transformer", "Pooling", "Normalize"}:
        raise files.refusal(f"its {min(others)} layer is not supported")
    pooling_file = f"{modules.get('Pooling') or '1_Pooling'}/config.json"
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
    # A plain language model was trained with no pooling, and sentence-transformers averages.
    architectures = files.config("config.json").get("architectures") or []
    plain = is_default_model(files) or any(a.endswith(_LANGUAGE_MODELS) for a in architectures)
    if pooling == "auto" and (pooled or (plain and not modules)):
        pooling = _pooling(pooled)
    if pooling not in POOLINGS:
        raise files.refusal(
            f"it pools by {pooling}" if pooled else f"it has no {pooling_file} to name its pooling",
            f"Set features.embeddings.pooling as its model card says: {', '.join(POOLINGS)}.",
        )
    return {
        "pooling": pooling,
        "normalise": not modules or "Normalize" in modules,
        "max_tokens": min(max_tokens, max(limit, files.token_limit())) if max_tokens else limit,
        "lower_case": bool(tokens.get("do_lower_case")),
        "prompt": prefix or default_prompt or "",
        "pool_prompt": bool(pooled.get("include_prompt", True)),
    }


def _pooling(config: dict[str, Any]) -> str:
    flags = [key for key, on in config.items() if key.startswith("pooling_mode_") and on]
    modes = config.get("pooling_mode") or [flag.removeprefix("pooling_mode_") for flag in flags]
    mode = modes if isinstance(modes, str) else "+".join(modes) or "mean"
    return _POOLING_FLAGS.get(mode, mode)


def is_default_model(files: ModelFiles) -> bool:
    return files.config("config.json").get("_name_or_path") == MINILM

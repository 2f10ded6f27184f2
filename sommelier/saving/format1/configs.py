"""The config.yaml of format 1, whose blocks name their classes by module.

Such a block replaces its option's settings, so a setting added since then takes its class's
default. Where that is not the old behaviour, it is set here.
"""

from typing import Any


def is_stored_config(content: dict[str, Any]) -> bool:
    """Whether a preset is one. It has no format number, so its shape has to tell."""
    blocks = [content.get(group) for group in ("filter", "target", "split")]
    name_classes = all(isinstance(block, dict) and "_target_" in block for block in blocks)
    return name_classes and "format" not in content and isinstance(content.get("rules"), dict)


def upgraded(content: dict[str, Any]) -> dict[str, Any]:
    """The config with the settings that it could not know of set to what its run did."""
    content["rules"].setdefault("group_near_twins", False)
    if content["target"]["_target_"].endswith(".LabelColumn"):
        content["target"].setdefault("as_classes", True)
    for block in (content.get("features") or {}).values():
        block.setdefault("search", {})
        if block.get("_target_", "").endswith(".Embeddings") and "pooling" not in block:
            block["pooling"] = "auto_or_mean"
            if block.get("model") == "Xenova/all-MiniLM-L6-v2":
                block["max_tokens"] = 512
    return content

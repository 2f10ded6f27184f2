"""The names under which a run is stored, shared by the code that writes and reads runs."""

import json

FORMAT_VERSION = 1

FORMAT_TAG = "sommelier.format"
FINGERPRINT_TAG = "sommelier.fingerprint"  # config, data content and code
TASK_TAG = "sommelier.task"  # test rows, their labels and the rule switches
VALIDATION_TAG = "sommelier.validation_rows"  # validation rows and their labels
DATA_TAG = "sommelier.data"  # the data's name, for people
DATA_HASH_TAG = "sommelier.data_hash"
RULES_OFF_TAG = "sommelier.rules_off"  # comma-separated; absent when every rule is on
NEVER_PREDICTED_TAG = "sommelier.never_predicted"  # a JSON list of classes
KIND_TAG = "sommelier.kind"  # the kind of task; absent in format 1, which knew only classes
RARE_TAG = "sommelier.rare_classes"  # a JSON list of classes with too few scored rows to trust

CONFIG = "config.yaml"
PREDICTIONS = "predictions.parquet"  # row, text, true, predicted, confidence[, group, fold, ...]
PER_CLASS = "per_class.csv"
CLASSES = "classes.json"  # {"classes": [labels in display order], "ordered": bool}
CONFUSION = "confusion_matrix.png"
ROW_COUNTS = "row_counts.csv"  # step, kept, dropped
DROPPED_ROWS = "dropped_rows.csv"  # row, reason
LEAK_AUDIT = "leak_audit.json"
VALIDATION_PREFIX = "val_"  # before the metrics and artifacts of validation rows


def param_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)

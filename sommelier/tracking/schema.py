"""The names under which a run is stored, shared by the code that writes and reads runs."""

import json

FORMAT_VERSION = 3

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
SEARCH_TAG = "sommelier.search"  # what a search or model=auto chose, in words
NOTE_TAG = "mlflow.note.content"  # MLflow shows it as the run's description
ERROR_TAG = "sommelier.error"  # why a run failed or was killed
RANK_TAG = "sommelier.rank"  # for MLflow's runs table: the rank, or why there is none
ORDER_TAG = "sommelier.order"  # sorts that table as the leaderboard
EVALUATED_TAG = "sommelier.evaluated_run"  # on a later evaluation: the run whose model it scored

MODEL = "model"  # a folder of the run in format 1, and its logged model since
CHECKSUMS = "checksums.json"  # {path: [bytes, CRC-32]} for the run's files and its model's
TRACEBACK = "traceback.txt"
CONFIG = "config.yaml"
PREDICTIONS = "predictions.parquet"  # row, text, true, predicted, confidence[, group, fold, ...]
CLASSES = "classes.json"  # {"classes": [labels in display order], "ordered": bool}
ROW_COUNTS = "row_counts.csv"  # step, kept, dropped
DROPPED_ROWS = "dropped_rows.csv"  # row, reason
LEAK_AUDIT = "leak_audit.json"
VALIDATION, TEST = "val_", ""  # the prefixes of the metrics and artifacts of those rows
PART_NAMES = {VALIDATION: "validation", TEST: "test"}
EVALUATION_PREFIX = "eval_"  # before the metrics of a later evaluation


def param_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)

"""What a stored run's params and tags say: its settings, its task and the problem it poses."""

import json
from collections.abc import Iterable

from sommelier.tracking import schema
from sommelier.tracking.stored_run import StoredRun

Method = frozenset[tuple[str, str]]
CONTENT = "data.content"
"""The digest of a run's data, shown as if it were a setting."""
OFF = ("null", "false", "0", "[]", "{}")
"""Values that count as a setting left out, as in a run from before the setting existed."""
TRAINING_SIZES = {"split.train_rows", "split.per_class"}
TASK_GROUPS = {"data", "filter", "target", "split", "rules"}
NOT_SETTINGS = {"seed", "name", "note", "rerun", "tracking", "tuned"}
WITHIN_A_TASK = TRAINING_SIZES | {"data.path", "data.text", "data.keep"}
WITHIN_A_TASK |= {"split.seed", "split.validation", "split.score_test"}
"""Settings of TASK_GROUPS that may differ between two splits of one task."""
BETWEEN_VERSIONS = (CONTENT, "target.rename", "target.classes", "target.order", "data.test_path")
"""Settings that may differ between runs on two versions of one table."""


def task_of(run: StoredRun) -> str:
    """A digest of the test rows, their labels and the rule switches."""
    return run.tags[schema.TASK_TAG]


def rules_off(run: StoredRun) -> str:
    return run.tags.get(schema.RULES_OFF_TAG, "")


def settings_of(run: StoredRun) -> dict[str, str]:
    """What makes a run's config: its params less seed, name and the like, and its data's digest."""
    seed = run.params.get("seed")
    settings = {
        name: "null" if name.endswith(".random_state") and value == seed else value
        for name, value in run.params.items()
        if name.partition(".")[0] not in NOT_SETTINGS
    }
    if schema.DATA_HASH_TAG in run.tags:
        settings[CONTENT] = run.tags[schema.DATA_HASH_TAG][:8]
    return settings


def method_of(run: StoredRun) -> Method:
    """The settings that do not describe the data."""
    own = {item for item in settings_of(run).items() if item[0].split(".")[0] not in TASK_GROUPS}
    return frozenset(own | {(name, run.params.get(name, "null")) for name in TRAINING_SIZES})


def shapes_task(setting: str) -> bool:
    """Whether a change to this setting makes another task, not just another split of it."""
    return setting.partition(".")[0] in TASK_GROUPS and setting not in WITHIN_A_TASK


def by_problem(runs: Iterable[StoredRun]) -> list[list[StoredRun]]:
    """Groups of runs that predict the same target from the same data, however they split it.

    The data is the same if it has the same path or the same content.
    """
    problems: list[tuple[set, list[StoredRun]]] = []
    for run in runs:
        data = {run.tags.get(schema.DATA_HASH_TAG), run.params.get("data.path")} - {None, "null"}
        keys, own = {(_target(run), each) for each in data}, [run]
        for problem in [each for each in problems if each[0] & keys]:
            problems.remove(problem)
            keys, own = problem[0] | keys, problem[1] + own
        problems.append((keys, own))
    return [own for _, own in problems]


def _target(run: StoredRun) -> tuple:
    """A key for what a run predicts: its kind of task, label column, target and filters."""
    settings = frozenset(
        (name, value)
        for name, value in run.params.items()
        if name.startswith(("target", "filter.")) and not name.startswith("target.mask_")
        if value not in OFF
    )
    return run.kind, run.params.get("data.label"), settings


def task_settings(run: StoredRun) -> frozenset[tuple[str, str]]:
    """What stays the same when a task's rows are split anew."""
    return frozenset((k, v) for k, v in settings_of(run).items() if shapes_task(k) and v not in OFF)


def table_settings(run: StoredRun) -> set[tuple[str, str]]:
    """What stays the same when a run is repeated on a later version of its table."""
    kept = {item for item in task_settings(run) if not item[0].startswith(BETWEEN_VERSIONS)}
    return kept | {("split.seed", run.params.get("split.seed", ""))}


def have_one_target(run: StoredRun, other: StoredRun) -> bool:
    """Whether one's answers can be judged by the other's labels."""
    names = "target", "data.label", "target.column", "target.cuts"
    same = all(run.params.get(name, "null") == other.params.get(name, "null") for name in names)
    return same and (run.kind, rules_off(run)) == (other.kind, rules_off(other))


def classes_renamed(old: StoredRun, new: StoredRun) -> dict[str, str]:
    """The classes that a newer run renames and an older one did not, with their new names."""
    before, now = (json.loads(run.params.get("target.rename", "{}")) for run in (old, new))
    return {key: str(name) for key, name in now.items() - before.items()}

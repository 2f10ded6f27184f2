"""The text of `--help`, made from the config files on offer."""

from pathlib import Path

from sommelier.config.catalogue import GROUPS, PRESETS, Catalogue

HEAD = """\
Sommelier: text classification experiments, tracked in MLflow.

Examples
  sommelier features=lda model=svm                one run
  sommelier -m features=bow,lda model=svm,nb      a sweep, ending with its leaderboard
  sommelier 'features=[bow,lda]' features.lda.topics=50
  sommelier data.path=winemag-data-130k-v2.csv target=variety
  sommelier data.path=tickets.xlsx data.label=queue    your own table
  sommelier experiments=artificial_sommelier

Commands, each with its own --help
  sommelier compare    rank an experiment's runs, and test their differences
  sommelier ui         open the leaderboard in MLflow
  sommelier predict    label new texts with a run's model
  sommelier evaluate   score a run's model on a labelled file
  sommelier export     write a run's model to a folder
  sommelier cache      show or clear the cache
  sommelier gc         free the disk space of deleted runs

Flags
  -m, --multirun       run every combination of the listed values
  -c, --cfg job        show every setting of the chosen options, and run nothing
  --config-dir FOLDER  look for options in this folder too, as in ./conf
  --version

Top-level settings: seed, rerun, name, note, rules.*, blocks.*, tracking.uri, tracking.experiment.
hydra/launcher=joblib runs a sweep's jobs side by side.

Groups and their options (* is the default)"""


def help_text(catalogue: Catalogue) -> str:
    defaults = catalogue.compose({})[0]
    lines = [HEAD]
    for group in (*GROUPS, PRESETS):
        lines.append(f"  {group}")
        options, default = catalogue.options(group), defaults.get(group, [])
        width = max([14, *map(len, options)]) + 2
        for name in sorted(options, key=lambda name: name not in default):
            marked = name + ("*" if name in default else "")
            lines.append(f"    {marked:<{width}}{_summary(options[name])}".rstrip())
    return "\n".join(lines)


def _summary(path: Path) -> str:
    """The file's opening comment."""
    lines = path.read_text(encoding="utf-8", errors="replace").splitlines()
    first = next((line for line in lines if "@package" not in line), "")
    return first.removeprefix("#").strip() if first.startswith("#") else ""

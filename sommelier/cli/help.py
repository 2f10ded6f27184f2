"""The text of `--help`: help.txt, and then the config files on offer."""

from pathlib import Path

from sommelier.config.catalogue import GROUPS, PRESETS, Catalogue


def help_text(catalogue: Catalogue) -> str:
    defaults = catalogue.compose({})[0]
    lines = Path(__file__).with_name("help.txt").read_text("utf-8").splitlines()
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

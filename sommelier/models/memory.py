"""Refusing, before it starts, a training that cannot fit in memory."""

from pathlib import Path

from sommelier.errors import SommelierError

_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def limit() -> int:
    """The bytes that the machine, its container and `ulimit -v` allow."""
    import psutil

    limits = [psutil.virtual_memory().total]
    if psutil.LINUX:
        limits.append(psutil.Process().rlimit(psutil.RLIMIT_AS)[0])
    if _CONTAINER_LIMIT.exists():
        limits.append(int(_CONTAINER_LIMIT.read_text().replace("max", "0")))
    return int(min(each for each in limits if each > 0))


def require(size: float, subject: str, cure: str) -> None:
    if size > (most := limit()):
        raise SommelierError(
            f"{subject} needs about {size / 1e9:,.1f} GB of memory, and {most / 1e9:,.1f} GB is "
            f"all there is. {cure}"
        )

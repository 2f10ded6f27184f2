"""`sommelier cache`: what the cache holds, and clearing it."""

import argparse
from collections import defaultdict

from rich.filesize import decimal

from sommelier.support import cache


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="sommelier cache",
        description="Show the cache of rows, tokens and features. SOMMELIER_CACHE moves it, "
        "and SOMMELIER_CACHE_GB sets its cap.",
    )
    parser.add_argument("--clear", action="store_true", help="empty it; runs are not touched")
    clearing = parser.parse_args(argv).clear
    sizes = defaultdict(list)
    for path, status in cache.entries().items():
        sizes[path.parent.name].append(status.st_size)
    total = decimal(sum(map(sum, sizes.values())))
    if clearing:
        cache.clear()
        print(f"Cleared {total} from {cache.folder()}")
        return 0
    print(f"{cache.folder()}: {total} of at most {decimal(int(cache.limit()))}")
    for stage, each in sorted(sizes.items()):
        print(f"  {stage:<12}{len(each):>5} entries {decimal(sum(each)):>10}")
    return 0

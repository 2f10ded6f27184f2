"""`sommelier gc`: `mlflow gc`, which by itself leaves the models of deleted runs on disk."""

import argparse

from sommelier.tracking.connection import TRANSFER, connect
from sommelier.tracking.store import open_store


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="sommelier gc",
        description="Remove deleted runs and experiments for good, with their files and models.",
    )
    parser.add_argument(
        "--tracking-uri", metavar="URI", help="default: MLFLOW_TRACKING_URI, else ./mlflow.db"
    )
    address = open_store(parser.parse_args(argv).tracking_uri, create=False).address
    client = connect(address, TRANSFER)
    client.delete_orphaned_models()
    if address.is_http:
        print("Marked the deleted runs' models as deleted. Now run `mlflow gc` on the server.")
    else:
        print(client.collect_garbage().strip() or "There are no deleted runs to remove.")
    return 0

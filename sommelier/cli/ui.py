"""`sommelier ui`: MLflow's web interface, opened on the leaderboard."""

import argparse
import shlex
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile

from sommelier.comparison.ui_leaderboard import publish
from sommelier.comparison.wording import printable
from sommelier.errors import SommelierError
from sommelier.tracking import server, views
from sommelier.tracking.schema import ERROR_TAG
from sommelier.tracking.store import Store, open_store

DEFAULT_PORT = 5000


def main(argv: list[str]) -> int:
    options = _parser().parse_args(argv)
    if not 0 <= options.port <= 65535:
        raise SommelierError(f"There is no port {options.port}. Choose one from 1024 to 65535.")

    store = open_store(options.tracking_uri, create=False)
    # The latest, even if all its runs failed. With no run at all, the last call says so.
    name = options.experiment or next(iter(store.experiments()), "") or store.latest_experiment()
    older = [each.name for each in store.client.experiments() if not views.has_saved_view(each)]
    if not all(publish(store, each) for each in [store.experiment(name).name, *older]):
        print("The store cannot be updated, so the order may differ from `sommelier compare`.")
    experiment = store.experiment(name)
    for line in _failures(store, name):
        print(line)
    heading = f'The leaderboard of "{name}" is at'

    if store.address.is_http:
        url = store.location.rstrip("/") + views.page(experiment, set_up=False)
        print(heading, url, f"After a reload, choose {views.NAME} in the Views menu.", sep="\n")
        if options.browser:
            webbrowser.open(url)
        return 0

    with server.listen(options.port) as listener, suppress(KeyboardInterrupt):
        port = listener.getsockname()[1]
        url = f"http://{server.HOST}:{port}{views.page(experiment, set_up=True)}"
        if options.port not in {0, port}:
            print(f"Port {options.port} is not free, so this is on port {port}.")

        def announce() -> None:
            print(heading, url, "Press Ctrl-C to stop.", sep="\n", flush=True)
            if options.browser:  # one in the terminal returns only when it is closed
                threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()

        server.serve(store, listener, announce)
    return 0


def _failures(store: Store, experiment: str) -> Iterator[str]:
    """Say so if the latest runs did not finish: older, finished ones would hide it."""
    runs = store.runs(experiment)
    failed = list(takewhile(lambda run: run.status in {"FAILED", "KILLED"}, runs))
    if not failed:
        return
    count = "run" if len(failed) == 1 else f"{len(failed)} runs"
    cause = failed[0].tags.get(ERROR_TAG, failed[0].status)
    said = f"The latest {count} did not finish. {failed[0].name}: {cause}"
    yield printable(said)
    if (finished := store.experiments("FINISHED")) and experiment not in finished:
        yield f"For the latest results, add --experiment {shlex.quote(finished[0])}"


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="sommelier ui", description="Open MLflow's web interface on the leaderboard."
    )
    parser.add_argument("--experiment", metavar="NAME", help="default: the latest")
    parser.add_argument(
        "--port",
        type=int,
        default=DEFAULT_PORT,
        metavar="N",
        help=f"default: {DEFAULT_PORT}; a free port is taken if this one is busy",
    )
    parser.add_argument(
        "--tracking-uri", metavar="URI", help="default: MLFLOW_TRACKING_URI, else ./mlflow.db"
    )
    parser.add_argument(
        "--no-browser", dest="browser", action="store_false", help="only print the address"
    )
    return parser

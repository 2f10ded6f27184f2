"""`sommelier ui`: MLflow's web interface, opened on the leaderboard."""

import argparse
import threading
import webbrowser
from contextlib import suppress

from sommelier.errors import SommelierError

DEFAULT_PORT = 5000


def main(argv: list[str]) -> int:
    options = _parser().parse_args(argv)
    if not 0 <= options.port <= 65535:
        raise SommelierError(f"There is no port {options.port}. Choose one from 1024 to 65535.")

    from sommelier.tracking import server
    from sommelier.tracking.store import open_store

    store = open_store(options.tracking_uri, create=False)
    try:
        experiment = options.experiment or store.latest_experiment()
    except SommelierError:  # nothing has finished yet, but running and failed runs are worth a look
        if not (started := store.experiments()):
            raise
        experiment = started[0]
    page = store.leaderboard_page(experiment)
    heading = f'The leaderboard of "{experiment}" is at'

    if store.address.is_http:
        url = store.location.rstrip("/") + page
        print(heading, url, sep="\n")
        if options.browser:
            webbrowser.open(url)
        return 0

    with server.listen(options.port) as listener, suppress(KeyboardInterrupt):
        port = listener.getsockname()[1]
        url = f"http://{server.HOST}:{port}{page}"
        if options.port not in {0, port}:
            print(f"Port {options.port} is not free, so this is on port {port}.")

        def announce() -> None:
            print(heading, url, "Press Ctrl-C to stop.", sep="\n", flush=True)
            if options.browser:  # one in the terminal returns only when it is closed
                threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()

        server.serve(store.address, listener, announce)
    return 0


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

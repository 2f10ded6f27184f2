"""The entry point: picks the command, and turns what goes wrong into one message."""

import os
import sys
import traceback
from contextlib import nullcontext
from importlib import import_module

from sommelier.cli.process import owned_process
from sommelier.errors import SommelierError, describe
from sommelier.support import progress
from sommelier.tracking import connection
from sommelier.tracking.credentials import redact

COMMANDS = ("cache", "compare", "evaluate", "export", "gc", "predict", "ui")
# With any of these, a command has no use for MLflow in the background.
_NO_BACKGROUND = {"cache", "ui", "-h", "--help", "--version", "-c", "--cfg", "--model"}


class _Notes(progress.Listener):
    """For a command that shows no progress, such as `predict`: notes go to standard error."""

    def note(self, text: str) -> None:
        print(redact(text), file=sys.stderr)


def main() -> int:
    command, arguments = "run", sys.argv[1:]
    if arguments and arguments[0] in COMMANDS:
        command = arguments.pop(0)
    uses_store = _NO_BACKGROUND.isdisjoint([command, *(a.partition("=")[0] for a in arguments)])
    try:
        with owned_process(), connection.in_background() if uses_store else nullcontext():
            with progress.listening(_Notes()):
                status: int = import_module(f"sommelier.cli.{command}").main(arguments)
            sys.stdout.flush()
            return status
    except SommelierError as error:
        return _stop(f"Error: {error}", 2)
    except KeyboardInterrupt:
        return _stop("Stopped. Finished runs are kept; the same command goes on from there.", 130)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except Exception as error:
        if os.environ.get("HYDRA_FULL_ERROR") == "1":
            return _stop(traceback.format_exc(), 1)
        return _stop(f"Error: {describe(error)}\nSet HYDRA_FULL_ERROR=1 for the details.", 1)


def _stop(message: str, status: int) -> int:
    print(redact(message), file=sys.stderr)
    return status

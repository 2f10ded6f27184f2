"""The entry point: picks the command, and turns what goes wrong into one message."""

import os
import sys
import traceback
from importlib import import_module

from sommelier.cli.process import owned_process
from sommelier.errors import SommelierError, describe
from sommelier.tracking.credentials import redact

COMMANDS = ("cache", "compare", "evaluate", "export", "predict", "ui")


def main() -> int:
    command, arguments = "run", sys.argv[1:]
    if arguments and arguments[0] in COMMANDS:
        command = arguments.pop(0)
    try:
        with owned_process():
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

"""Turning a store's exceptions into messages that name the cause and the cure.

MLflow wraps errors in several layers and sends a server's as text, so text is what is matched.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import yaml

from sommelier.errors import SommelierError
from sommelier.tracking.address import Address
from sommelier.tracking.credentials import redact


def advice(failure: str, location: object) -> str:
    """The message for one of the failures that failures.yaml names."""
    return _known()[failure]["advice"].format(location=location)


def is_lost_race(error: Exception) -> bool:
    """Whether another job inserted a row between MLflow's looking for it and inserting it."""
    return bool(re.search(r"IntegrityError|UniqueViolation|UNIQUE constraint", str(error)))


@contextmanager
def explained(address: Address) -> Iterator[None]:
    """Turn a failure of the store into a message without credentials."""
    try:
        yield
    except SommelierError:
        raise
    except Exception as error:
        raise SommelierError(_explain(error, address)) from None


def _explain(error: Exception, address: Address) -> str:
    if isinstance(error, ModuleNotFoundError):
        return (
            f"The store at {address.location} needs the package {error.name}. Install it: "
            "pip install boto3 for S3, psycopg2-binary for PostgreSQL, or see MLflow's docs."
        )
    # What follows "[SQL:" quotes the values being stored, which are the user's own words.
    cause = str(error).partition("[SQL:")[0].replace(address.uri, address.location).strip()
    for name, failure in _known().items():
        if re.search(failure["pattern"], cause):
            return advice(name, address.location)
    return redact(f"The store at {address.location} failed: {type(error).__name__}: {cause}")


def _known() -> dict[str, dict[str, str]]:
    return yaml.safe_load(Path(__file__).with_name("failures.yaml").read_bytes())

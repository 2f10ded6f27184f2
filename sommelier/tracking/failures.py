"""Turning a store's exceptions into messages that name the cause and the cure.

MLflow wraps errors in several layers and sends a server's as text, so text is what is matched.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from sommelier.errors import SommelierError
from sommelier.tracking.address import Address
from sommelier.tracking.credentials import redact

READ_ONLY = (
    "Cannot write to the store at {location}: it is read-only. "
    "Work in a folder that you may write to, or set tracking.uri to a store there."
)
DAMAGED = (
    "The store at {location} is damaged, or is not an MLflow database. Put a backup in its place, "
    "or move it away to start an empty store. The runs' files stay in mlruns."
)
_ADVICE = {
    r"No space left|disk is full|quota exceeded|File too large": (
        "Cannot write to the store at {location}: the disk is full. "
        "Free some space (`sommelier cache --clear` is safe) and run again."
    ),
    r"disk I/O error": (
        "The disk under the store at {location} failed or is full. Check it and run again."
    ),
    r"readonly database|Read-only file system|\[Errno 13\]": READ_ONLY,
    r"not a database|image is malformed|malformed database schema": DAMAGED,
    r"unable to open database file|no such table": (
        "The store at {location} cannot be opened. Check that it was not moved or deleted."
    ),
    r"database is locked": (
        "Another program is holding the store at {location} locked. Close it and run again."
    ),
    r"error code 40[13]|40[13] Client Error|AccessDenied|UNAUTHENTICATED|PERMISSION_DENIED"
    r"|authentication failed|Access denied": (
        "The store at {location}, or its artifact store, refused access. Check the credentials: in "
        "the URI, or in MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD."
    ),
    r"SSLError": (
        "No secure connection to the store at {location}. Check that it speaks https, and set "
        "MLFLOW_TRACKING_SERVER_CERT_PATH if its certificate is your own."
    ),
    r"too many 5\d\d|error code 5\d\d": (
        "The server at {location} answers with errors. Look at its log and run again."
    ),
    r"API request to \S+ failed with|Connection (refused|broken)|closed the connection"
    r"|timeout expired|translate host name|Can't connect|shutting down": (
        "Cannot reach the store at {location}. Check that its server is running, "
        "or set tracking.uri (or MLFLOW_TRACKING_URI) to another store."
    ),
    r"error code 40[45]|not in a valid JSON": (
        "What answers at {location} is not an MLflow server. Check the address and the port."
    ),
}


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
    for pattern, advice in _ADVICE.items():
        if re.search(pattern, cause):
            return advice.format(location=address.location)
    return redact(f"The store at {address.location} failed: {type(error).__name__}: {cause}")

"""Keeping the secrets in a URI out of whatever is shown or stored."""

import re

# A password may hold an unescaped "/" or "@", so everything up to the last "@" goes.
_USER = re.compile(r"(?<=://)(?:[^\s/@:]*:\S*|[^\s/]*)@")
_PARAMETER = re.compile(
    r"([?&;][\w-]*(?:password|passwd|pwd|token|secret|key|signature|sig)=)[^\s&;\"']+", re.I
)


def redact(text: str) -> str:
    """The text with the user, password and secret parameters of every URI in it starred out."""
    return _PARAMETER.sub(r"\1***", _USER.sub("***@", text))

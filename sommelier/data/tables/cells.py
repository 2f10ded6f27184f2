"""How a typed value reads as text, the same from every format."""

import datetime
import json
import math


def cell_text(value: object) -> str:
    match value:
        case str():
            return value
        case None:
            return ""
        case bool():
            return str(value).lower()
        case float() if math.isnan(value):
            return ""
        case float():
            return repr(value).removesuffix(".0")
        case bytes():
            return value.decode(errors="backslashreplace")
        case datetime.datetime():
            return str(value).removesuffix(" 00:00:00")
        case list() | dict():
            return json.dumps(value, ensure_ascii=False, default=cell_text)
    return str(value)

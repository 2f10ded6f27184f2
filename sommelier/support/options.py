from pydantic import BaseModel, ConfigDict


class Options(BaseModel):
    """The validated settings of one config option."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", coerce_numbers_to_str=True, defer_build=True
    )

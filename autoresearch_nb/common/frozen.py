"""The base of every record and setting."""

from typing import Self

from pydantic import BaseModel, ConfigDict


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    def but(self, **changes: object) -> Self:
        """A copy with these fields changed. The new values are not validated."""
        return self.model_copy(update=changes)

"""Settings of repair."""

from pydantic import BaseModel


class RepairOptions(BaseModel):
    pass

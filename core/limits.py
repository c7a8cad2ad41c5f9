"""How large input may be."""

from pydantic import BaseModel


class Limits(BaseModel):
    pass

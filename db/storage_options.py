"""Settings of storage and jobs."""

from pydantic import BaseModel


class StorageOptions(BaseModel):
    pass

"""Settings of sign-in, the API and webhooks."""

from pydantic import BaseModel


class AccessOptions(BaseModel):
    pass

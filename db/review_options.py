"""Settings of the review desk."""

from pydantic import BaseModel


class ReviewOptions(BaseModel):
    pass

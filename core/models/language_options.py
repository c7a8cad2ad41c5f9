"""Settings of language models and endpoints."""

from pydantic import BaseModel


class LanguageOptions(BaseModel):
    pass

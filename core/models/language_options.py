"""Settings of language models and endpoints."""

import re
from urllib.parse import urlsplit

from pydantic import BaseModel, Field, SecretStr, field_validator


class LanguageOptions(BaseModel):
    language_model: str | None = None
    """Rewrites and splits claims: a Hugging Face name, a folder, `endpoint:MODEL`, or `python:MODULE:FACTORY`."""
    endpoint_url: str | None = None
    """The base of an OpenAI-compatible API, such as `http://localhost:11434/v1`. Trace text is sent there."""
    endpoint_key: SecretStr | None = Field(default=None, exclude=True)
    """Sent as a bearer token to `endpoint_url`, and nowhere else."""
    embedding_endpoint_url: str | None = None
    """Where embeddings are asked for, if not at `endpoint_url`."""
    embedding_endpoint_key: SecretStr | None = Field(default=None, exclude=True)
    """The bearer token of `embedding_endpoint_url`."""
    endpoint_timeout: float = Field(default=60, gt=0)
    """Seconds that one request may take."""
    endpoint_retries: int = Field(default=3, ge=0, le=10)
    """Further tries after a time-out, a lost connection, a rate limit or a server error."""
    endpoint_longest_wait: float = Field(default=60, ge=0)
    """A request fails at once if Retry-After asks for more seconds than this."""
    endpoint_concurrency: int = Field(default=4, ge=1, le=64)
    """Requests in flight while an endpoint judges support."""

    @field_validator("endpoint_url", "embedding_endpoint_url")
    @classmethod
    def _is_a_plain_base_url(cls, url: str | None) -> str | None:
        if url is None:
            return None
        try:
            parts = urlsplit(url)
            usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            usable = False
        if not usable:
            raise ValueError("give an http or https address, such as http://localhost:11434/v1")
        # Addresses appear in logs and error messages, so they must not be able to hold a key.
        if "@" in parts.netloc or parts.fragment or not re.fullmatch(r"(api-version=[\w.-]+)?", parts.query):
            raise ValueError("an address takes no user name, password or query but `api-version`; use the key setting")
        return parts._replace(path=parts.path.rstrip("/")).geturl()

    @field_validator("endpoint_key", "embedding_endpoint_key")
    @classmethod
    def _fits_in_a_header(cls, key: SecretStr | None) -> SecretStr | None:
        value = key.get_secret_value().strip() if key else ""
        if not (value.isascii() and value.isprintable()):
            raise ValueError("a key has printable ASCII characters only")
        return SecretStr(value) if value else None

"""Settings of the server: sign-in, the API, webhooks and logs."""

from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import BaseModel, BeforeValidator, Field, SecretStr, field_validator, model_validator
from pydantic_settings import NoDecode

from sourcedesk.db.access.actors import Role


def _split_at_commas(value: Any) -> Any:
    return [part.strip() for part in value.split(",") if part.strip()] if isinstance(value, str) else value


CommaList = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_split_at_commas)]


class AccessOptions(BaseModel):
    public_url: str | None = None
    """Where browsers reach the server when that is not loopback, as in `https://review.example.org`."""
    allowed_hosts: CommaList = ()
    """Further host names that requests may be addressed to."""
    trusted_proxies: CommaList = ("127.0.0.1", "::1")
    """Addresses or networks whose `X-Forwarded-For` and `X-Forwarded-Proto` are believed."""
    reviewer_name: str | None = None
    """The name on decisions at a single-user desk. Default: the operating system's user."""

    admin_name: str = "admin"
    admin_password: SecretStr | None = None
    """Creates the first admin when `serve` starts and there are no accounts."""
    session_hours: float = Field(default=12, gt=0)
    sign_in_attempts: int = Field(default=5, ge=1)
    """Wrong passwords for one name before it must wait."""
    sign_in_lock_seconds: float = Field(default=300, gt=0)

    oidc_issuer: str | None = None
    oidc_client_id: str | None = None
    oidc_client_secret: SecretStr | None = None
    oidc_admins: CommaList = ()
    """Email addresses that get an admin account at their first sign-in."""
    oidc_default_role: Role | None = None
    """The role of anyone else whom the provider vouches for. Default: refused unless they have an account."""
    oidc_assume_verified_email: bool = False
    """For providers that never send `email_verified`. Safe only if people cannot choose their own address there."""

    max_requests_per_minute: int = Field(default=6000, ge=1)
    """For each token, account or, before sign-in, address."""
    max_request_bytes: int = Field(default=256 * 2**20, ge=1)
    undo_window_seconds: float = Field(default=10, ge=0)
    """How long a person's decision stays inside before it is announced."""
    webhook_retry_seconds: float = Field(default=5, gt=0)
    """The first wait after a failed delivery. Each later one is twice as long, up to ten minutes."""
    webhook_timeout_seconds: float = Field(default=10, gt=0)

    log_level: Literal["debug", "info", "warning", "error"] = "info"
    log_format: Literal["auto", "json", "text"] = "auto"
    """`auto` is text on a terminal and JSON lines elsewhere."""

    @field_validator("public_url")
    @classmethod
    def _is_an_origin(cls, url: str | None) -> str | None:
        if url is None:
            return None
        parts = urlsplit(url.lower().rstrip("/"))
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.path or parts.query:
            raise ValueError("give a scheme and a host with no path, as in https://review.example.org")
        # Browsers leave the default port out of `Origin`.
        return parts.geturl().removesuffix(":443" if parts.scheme == "https" else ":80")

    @model_validator(mode="after")
    def _oidc_is_complete(self) -> Self:
        given = [self.oidc_issuer, self.oidc_client_id, self.oidc_client_secret]
        if any(given) and not all(given):
            raise ValueError("oidc_issuer, oidc_client_id and oidc_client_secret must be set together")
        return self

"""The OpenID Connect exchange with the provider: the authorization code flow, with PKCE."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from authlib.common.errors import AuthlibBaseError
from authlib.integrations.starlette_client import OAuth

from sourcedesk.core.network import is_loopback
from sourcedesk.db.access.options import AccessOptions
from sourcedesk.db.access.passwords import SignInError

log = logging.getLogger(__name__)

_TIMEOUT_SECONDS = 15
# Google's documentation allows its tokens either spelling.
_OTHER_SPELLINGS = {"https://accounts.google.com": ["accounts.google.com"]}


class Attempt(NamedTuple):
    """What ties the provider's answer to the browser that asked."""

    state: str
    nonce: str
    code_verifier: str


class Provider:
    def __init__(self, issuer: str, options: AccessOptions) -> None:
        self._client = OAuth().register(
            "provider",
            client_id=options.oidc_client_id,
            client_secret=options.oidc_client_secret and options.oidc_client_secret.get_secret_value(),
            server_metadata_url=f"{issuer.rstrip('/')}/.well-known/openid-configuration",
            client_kwargs={
                "scope": "openid email profile",
                "code_challenge_method": "S256",
                "timeout": _TIMEOUT_SECONDS,
                "trust_env": not is_loopback(urlsplit(issuer).hostname or ""),
            },
        )

    async def begin(self, callback: str) -> tuple[str, Attempt]:
        """The address to send the browser to."""
        with _failing_as_sign_in():
            begun = await self._client.create_authorization_url(callback)
        return begun["url"], Attempt(begun["state"], begun["nonce"], begun["code_verifier"])

    async def finish(self, callback: str, attempt: Attempt, answer: Mapping[str, str]) -> dict[str, Any]:
        """The validated claims about the person, given the query with which the browser came back."""
        with _failing_as_sign_in():
            if "code" not in answer:
                raise AuthlibBaseError(answer.get("error", "no_code"), answer.get("error_description"))
            token = await self._client.fetch_access_token(
                callback, code=answer["code"], code_verifier=attempt.code_verifier
            )
            metadata = await self._client.load_server_metadata()
            issuer = metadata["issuer"]
            spellings = {"iss": {"essential": True, "values": [issuer, *_OTHER_SPELLINGS.get(issuer, [])]}}
            token["userinfo"] = await self._client.parse_id_token(token, attempt.nonce, spellings)
            claims = dict(token["userinfo"], iss=issuer)
        if "email_verified" not in claims and "userinfo_endpoint" in metadata:
            claims |= await self._verified_address(token)
        return claims

    async def _verified_address(self, token: Mapping[str, Any]) -> dict[str, Any]:
        """Okta's ID token may leave out what its UserInfo says. Someone with a bound account gets in without it."""
        try:
            with _failing_as_sign_in():
                # Authlib refuses an answer about another subject than the token's.
                info = await self._client.userinfo(token=token)
        except SignInError:
            return {}
        # Taken as a pair, so that one address is never vouched for by another's flag.
        return {name: info.get(name) for name in ("email", "email_verified")} if "email_verified" in info else {}


@contextmanager
def _failing_as_sign_in() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Authlib passes on what its HTTP, JSON and JOSE libraries raise.
        log.warning("the sign-on provider failed", extra={"cause": f"{type(error).__name__}: {error!s:.300}"})
        raise SignInError("Single sign-on did not finish.") from None

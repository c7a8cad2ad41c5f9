"""Making and hashing passwords and random secrets, and the names that go with them."""

import hashlib
import re
import secrets
import threading
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import InvalidHashError, VerificationError

from sourcedesk.core.errors import InputError
from sourcedesk.db.access.actors import SYSTEM

SHORTEST_PASSWORD = 12
LONGEST_PASSWORD = 1024

_NAME = re.compile(r"\w[\w.@+'-]{0,119}")
_hasher = PasswordHasher()
# Each hash takes 64 MiB, so a burst of sign-ins has to queue.
_hashing = threading.Semaphore(4)


def _as_bytes(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def new_secret() -> str:
    return secrets.token_urlsafe(32)


def digest(secret: str) -> str:
    """A fast hash is enough for a secret of 256 random bits."""
    return hashlib.sha256(_as_bytes(secret)).hexdigest()


def hash_password(password: str) -> str:
    if not SHORTEST_PASSWORD <= len(password) <= LONGEST_PASSWORD:
        raise InputError(f"A password needs {SHORTEST_PASSWORD} to {LONGEST_PASSWORD} characters.")
    with _hashing:
        return _hasher.hash(_as_bytes(password))


@cache
def _decoy_hash() -> str:
    return hash_password(new_secret())


def password_matches(password_hash: str | None, password: str) -> bool:
    """Takes as long with no hash as with one, so that the time does not show which names exist."""
    against = password_hash or _decoy_hash()
    try:
        with _hashing:
            return _hasher.verify(against, _as_bytes(password)) and password_hash is not None
    except (VerificationError, InvalidHashError):
        return False


def plain_name(name: str) -> str:
    return name.strip().lower()


def usable_name(name: str) -> str:
    name = plain_name(name)
    if not _NAME.fullmatch(name):
        raise InputError("A name has 1 to 120 letters, digits or the signs . _ - @ + ' and no spaces.")
    if name == SYSTEM.name:
        raise InputError(f"The name {name} is kept for what Sourcedesk does by itself.")
    return name

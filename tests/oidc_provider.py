"""An OpenID Connect provider on loopback, which checks the client's secret and its PKCE proof."""

import base64
import hashlib
import json
import secrets
import time
from urllib.parse import parse_qsl, urlencode, urlsplit

from joserfc import jwt
from joserfc.jwk import RSAKey

from tests.web import LoopbackServer, QuietHandler

CLIENT_ID, CLIENT_SECRET = "desk", "the-desks-secret"


class Provider(LoopbackServer):
    """Vouches for whoever `email` names. With another `signing_key` its tokens are forgeries.

    `id_token` and `user_info` change the claims of each, where None leaves one out. With no `user_info` that fails.
    """

    def __init__(self):
        super().__init__(_Routes)
        self.key = self.signing_key = new_key()
        self.email, self.grants = None, {}
        self.id_token, self.user_info = {}, {}
        self.settings = {"oidc_issuer": self.url, "oidc_client_id": CLIENT_ID, "oidc_client_secret": CLIENT_SECRET}

    def claims(self, changes):
        person = {"sub": f"id of {self.email}", "email": self.email, "email_verified": True}
        return {name: value for name, value in (person | changes).items() if value is not None}


def new_key():
    return RSAKey.generate_key(2048, {"kid": "1"})


class _Routes(QuietHandler):
    def do_GET(self):
        provider, url = self.server, urlsplit(self.path)
        if url.path == "/authorize":
            asked, code = dict(parse_qsl(url.query)), secrets.token_hex()
            provider.grants[code] = asked
            self.reply(302, Location=f"{asked['redirect_uri']}?{urlencode({'code': code, 'state': asked['state']})}")
        elif url.path == "/userinfo" and provider.user_info is None:
            self.reply(500)
        elif url.path == "/userinfo":
            assert self.headers["Authorization"] == "Bearer for-user-info"
            self._json(provider.claims(provider.user_info))
        elif url.path == "/keys":
            self._json({"keys": [provider.key.as_dict(private=False)]})
        else:
            paths = {
                "issuer": "",
                "authorization_endpoint": "/authorize",
                "token_endpoint": "/token",
                "userinfo_endpoint": "/userinfo",
                "jwks_uri": "/keys",
            }
            self._json({name: provider.url + path for name, path in paths.items()})

    def do_POST(self):
        provider, form = self.server, dict(parse_qsl(self.body().decode()))
        asked = provider.grants.pop(form["code"])
        assert form["redirect_uri"] == asked["redirect_uri"]
        proof = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest()).rstrip(b"=")
        assert asked["code_challenge"] == proof.decode()
        assert base64.b64decode(self.headers["Authorization"].split()[1]).decode() == f"{CLIENT_ID}:{CLIENT_SECRET}"
        now = int(time.time())
        claims = {"iss": provider.url, "aud": CLIENT_ID, "iat": now, "exp": now + 600, "nonce": asked["nonce"]}
        token = jwt.encode(
            {"alg": "RS256", "kid": "1"}, provider.claims(claims | provider.id_token), provider.signing_key
        )
        self._json({"access_token": "for-user-info", "token_type": "Bearer", "id_token": token})

    def _json(self, content):
        self.reply(200, json.dumps(content).encode(), Content_Type="application/json")

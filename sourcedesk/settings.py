"""All settings in one object: `SOURCEDESK_*` variables first, then `settings.toml` in the home folder."""

import difflib
import os
import re
import tomllib
from pathlib import Path
from urllib.parse import quote

from platformdirs import user_data_path
from pydantic import Field, ValidationError
from pydantic_settings import (
    BaseSettings,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    SettingsError,
    TomlConfigSettingsSource,
)

from sourcedesk.core.errors import InputError
from sourcedesk.core.options import VerifierOptions
from sourcedesk.core.repair.options import RepairOptions
from sourcedesk.core.trace import describe_validation_error
from sourcedesk.db.access.options import AccessOptions
from sourcedesk.db.engine.options import StorageOptions
from sourcedesk.db.reviews.options import ReviewOptions
from sourcedesk.db.spans.options import SpanOptions

SETTINGS_FILE = "settings.toml"

_PREFIX = "SOURCEDESK_"
_READ_ELSEWHERE = ("DEBUG", "URL", "TOKEN", "PORT")
# Kubernetes gives every pod such variables for each service whose name begins with "sourcedesk".
_SERVICE_LINK = re.compile(r"_(SERVICE_(HOST|PORT\w*)|PORT(_\d+_(TCP|UDP|SCTP)\w*)?)$")


def _home() -> Path:
    return Path(os.environ.get("SOURCEDESK_HOME") or user_data_path("sourcedesk", appauthor=False)).expanduser()


class Settings(BaseSettings, VerifierOptions, RepairOptions, ReviewOptions, StorageOptions, SpanOptions, AccessOptions):
    model_config = SettingsConfigDict(env_prefix=_PREFIX, env_ignore_empty=True, extra="forbid")

    home: Path = Field(default_factory=_home)
    database_url: str | None = Field(default=None, repr=False)

    @property
    def effective_database_url(self) -> str:
        # Quoted, since a folder's name may hold a `?` or a `%`.
        return self.database_url or f"sqlite:///{quote(str(self.home.expanduser().resolve() / 'sourcedesk.db'))}"

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return init_settings, env_settings, TomlConfigSettingsSource(settings_cls, _home() / SETTINGS_FILE)


def load_settings(**flags: object) -> Settings:
    """A command's `flags` go before the settings of the same name, unless they are None."""
    _refuse_unknown_variables()
    try:
        return Settings().model_copy(update={name: value for name, value in flags.items() if value is not None})
    except ValidationError as error:
        raise InputError(f"A setting cannot be used: {describe_validation_error(error)}") from None
    except SettingsError as error:
        raise InputError(f"A setting cannot be used: {error}") from None
    except (tomllib.TOMLDecodeError, UnicodeDecodeError, OSError) as error:
        raise InputError(f"{_home() / SETTINGS_FILE} cannot be read: {error}") from None


def _refuse_unknown_variables() -> None:
    known = [*(name.upper() for name in Settings.model_fields), *_READ_ELSEWHERE]
    for variable, value in sorted(os.environ.items()):
        name = variable.upper().removeprefix(_PREFIX)
        if value and name != variable.upper() and name not in known and not _SERVICE_LINK.search(variable):
            close = difflib.get_close_matches(name, known, n=1)
            advice = f"Did you mean {_PREFIX}{close[0]}?" if close else "Remove it from the environment."
            raise InputError(f"{variable} is not a setting. {advice}")

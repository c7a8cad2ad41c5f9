"""The declarative base, and column types that behave the same on SQLite and PostgreSQL."""

import json
import re
from datetime import UTC, datetime
from typing import Any, ClassVar

from sqlalchemy import BigInteger, DateTime, Dialect, Double, Integer, MetaData, Text, TypeDecorator, insert
from sqlalchemy.orm import DeclarativeBase, Session

# PostgreSQL refuses NUL and neither database takes a lone surrogate, so each is stored as the
# noncharacter U+FDD0 and four hex digits. U+FDD0 itself is stored likewise, which makes it reversible.
_UNSTORABLE = re.compile("[\x00\ud800-\udfff\ufdd0]")
_ESCAPED = re.compile("\ufdd0([0-9a-f]{4})")


def _escape(text: str) -> str:
    return _UNSTORABLE.sub(lambda found: f"\ufdd0{ord(found[0]):04x}", text)


def _unescape(text: str) -> str:
    return _ESCAPED.sub(lambda found: chr(int(found[1], 16)), text) if "\ufdd0" in text else text


def now() -> datetime:
    return datetime.now(UTC)


class KeptText(TypeDecorator[str]):
    """Any string that outlives an erasure: an id, a state, a person's or a tool's name. Never trace text."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return None if value is None else _escape(value)

    def process_result_value(self, value: str | None, dialect: Dialect) -> str | None:
        return None if value is None else _unescape(value)


class ErasableText(KeptText):
    """Any string that may quote a trace. Erasing the trace blanks it."""

    cache_ok = True


class KeptJSON(TypeDecorator[Any]):
    """JSON that outlives an erasure. It is stored as text, since `jsonb` refuses NUL and reorders keys."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> str | None:
        if value is None:
            return None
        return _escape(json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str))

    def process_result_value(self, value: str | None, dialect: Dialect) -> Any:
        return None if value is None else json.loads(_unescape(value))


class ErasableJSON(KeptJSON):
    """JSON that may quote a trace. Erasing the trace blanks it."""

    cache_ok = True


class UTCDateTime(TypeDecorator[datetime]):
    """Aware in Python, and stored as UTC with no zone, so that SQL's `date()` means the same everywhere."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return None if value is None else value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return None if value is None else value.replace(tzinfo=UTC)


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "ck": "ck_%(table_name)s_%(constraint_name)s",
        }
    )
    type_annotation_map = {  # noqa: RUF012
        # SQLite's INTEGER has 64 bits, and is the only type that numbers rows by itself there.
        int: BigInteger().with_variant(Integer(), "sqlite"),
        float: Double(),
        # Erasable unless a column says otherwise, so that forgetting to choose leaks nothing.
        str: ErasableText(),
        datetime: UTCDateTime(),
    }

    deleted_on_erasure: ClassVar[bool] = False
    """Whether erasing a trace deletes its rows in this table, instead of blanking their text."""
    outlives_restore: ClassVar[bool] = False
    """Whether a restore keeps this table as it last stood. It must be small, and point only to others like it."""


def insert_rows(session: Session, table: type[Base], rows: list[dict[str, Any]]) -> None:
    """Many rows in one statement, several times quicker than adding an object for each."""
    if rows:
        session.connection().execute(insert(table), rows)

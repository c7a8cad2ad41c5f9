"""No setting is silently ignored."""

import pytest

from sourcedesk.core.errors import CalibrationError, InputError
from sourcedesk.db.calibrations.activation import switch_policy
from sourcedesk.doctor import examine
from sourcedesk.settings import Settings, load_settings
from sourcedesk.startup import require_ready
from tests.factories import ADMIN


def test_a_misspelt_variable_is_refused_with_the_likely_name(monkeypatch):
    monkeypatch.setenv("SOURCEDESK_RETENTION_DAY", "30")

    with pytest.raises(InputError, match="Did you mean SOURCEDESK_RETENTION_DAYS"):
        load_settings()
    assert [finding.status for finding in examine(with_models=False)] == ["failed"]


def test_variables_of_the_client_compose_and_kubernetes_are_let_be(monkeypatch):
    for name in ("TOKEN", "PORT", "SERVICE_HOST", "DB_SERVICE_PORT_SQL", "PORT_8501_TCP_ADDR", "retention_days"):
        monkeypatch.setenv(f"SOURCEDESK_{name}", "1")

    assert load_settings().retention_days == 1


def test_a_misspelt_key_in_a_tools_description_is_refused(monkeypatch):
    monkeypatch.setenv("SOURCEDESK_TOOLS", '{"get_chart": {"alias": ["the notes"]}}')

    with pytest.raises(InputError, match="alias"):
        load_settings()


def test_a_policy_that_the_desk_would_override_is_an_error(sqlite_database, sqlite_url, monkeypatch):
    for policy in ("strict", "balanced"):
        switch_policy(sqlite_database, ADMIN, Settings(), policy)
    monkeypatch.setenv("SOURCEDESK_DATABASE_URL", sqlite_url)
    monkeypatch.setenv("SOURCEDESK_POLICY", "strict")

    with pytest.raises(CalibrationError, match="calibrations policy strict"):
        require_ready(sqlite_database, load_settings())
    assert [finding.check for finding in examine(with_models=False) if finding.status == "failed"] == ["calibration"]

    switch_policy(sqlite_database, ADMIN, load_settings(), "strict")
    require_ready(sqlite_database, load_settings())
    with pytest.raises(CalibrationError, match="SOURCEDESK_POLICY"):
        switch_policy(sqlite_database, ADMIN, load_settings(), "balanced")

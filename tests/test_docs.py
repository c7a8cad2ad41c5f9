"""The reference pages list what the code has, and nothing else."""

import re

import typer.main

from sourcedesk.cli import app
from sourcedesk.settings import Settings
from tests.processes import ROOT
from tests.web import web_client


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def commands(command, *path):
    if not hasattr(command, "commands"):
        return {} if command.hidden else {" ".join(path): command}
    return {name: each for word, sub in command.commands.items() for name, each in commands(sub, *path, word).items()}


def test_every_setting_is_listed_with_its_default():
    listed = dict(re.findall(r"^\| `([a-z_]+)` \|(.*?)\|", page("settings.md"), re.MULTILINE))
    assert set(listed) == set(Settings.model_fields)
    for name, field in Settings.model_fields.items():
        if isinstance(field.default, int | float | str):
            assert re.search(rf"[`“]{re.escape(str(field.default))}[`”]", listed[name], re.IGNORECASE), name


def test_every_command_is_listed_with_its_options():
    real = commands(typer.main.get_command(app))
    groups = {name.split()[0] for name in real if " " in name}
    entry = rf"^(?:### `sourcedesk |\| `(?=(?:{'|'.join(groups)}) ))((?:(?:{'|'.join(groups)}) )?[a-z-]+)"
    _, *parts = re.split(entry, page("cli.md"), flags=re.MULTILINE)
    listed = {name: text for name, text in zip(parts[::2], parts[1::2], strict=True) if name not in groups}
    assert set(listed) == set(real)
    for name, command in real.items():
        options = [{*each.opts, *each.secondary_opts} for each in command.params if each.opts[0].startswith("-")]
        mentioned = set(re.findall(r"`(--[a-z-]+)", listed[name]))
        assert [spellings for spellings in options if not spellings & mentioned] == [], name
        assert mentioned <= set().union(*options), name


def test_every_route_and_metric_is_listed(sqlite_database):
    api = web_client(sqlite_database)
    paths = api.get("/api/openapi.json").json()["paths"]
    routes = {f"{method.upper()} {path}" for path, methods in paths.items() for method in methods}
    assert set(re.findall(r"`((?:GET|POST) [^`?]+)", page("api.md"))) == routes
    metrics = re.findall(r"^# TYPE (\w+)", api.get("/metrics").text, re.MULTILINE)
    assert set(re.findall(r"^\| `(sourcedesk_\w+)`", page("operations.md"), re.MULTILINE)) == set(metrics)


def test_links_between_pages_lead_somewhere():
    broken = [
        f"{source.name}: {target}"
        for source in (ROOT / "README.md", *(ROOT / "docs").glob("*.md"))
        for target in re.findall(r"\]\(([^)#:]+)[)#]", re.sub(r"(?s)```.*?```|`.*?`", "", source.read_text("utf-8")))
        if not (source.parent / target).exists()
    ]
    assert broken == []

"""The reference pages list what the code has, and nothing else."""

import re

import typer.main

from sourcedesk.cli import app
from sourcedesk.settings import Settings
from tests.processes import ROOT
from tests.web import web_client

PAGES = (ROOT / "README.md", ROOT / "CHANGELOG.md", ROOT / "training" / "README.md", *(ROOT / "docs").glob("*.md"))
OPTION = r"--[a-z-]+"


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def commands(command, *path):
    if not hasattr(command, "commands"):
        return {} if command.hidden else {" ".join(path): command}
    return {name: each for word, sub in command.commands.items() for name, each in commands(sub, *path, word).items()}


COMMANDS = commands(typer.main.get_command(app))


def command_in(line):
    return next((name for name in COMMANDS if f"{line} ".startswith(f"{name} ")), None)


def options_of(name):
    """Each option as the set of its spellings."""
    return [{*each.opts, *each.secondary_opts} for each in COMMANDS[name].params if each.opts[0].startswith("-")]


def as_written(default):
    if isinstance(default, int) and default >= 2**20:
        return f"{default / 2**30:g} GiB" if default >= 2**30 else f"{default / 2**20:g} MiB"
    return f"`{str(default).lower()}`"


def anchors(file):
    headings = re.findall(r"^#+ (.+)", file.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_setting_is_listed_with_its_default():
    rows = re.findall(r"^\| (`.+?`) \|(.*?)\|", page("settings.md"), re.MULTILINE)
    listed = {name: default.strip() for names, default in rows for name in re.findall(r"\w+", names)}
    assert set(listed) == set(Settings.model_fields)
    for name, field in Settings.model_fields.items():
        # The fallback is a whole sentence, which the page only describes.
        if isinstance(field.default, int | float | str) and name != "repair_fallback":
            assert listed[name].lower() == as_written(field.default).lower(), name


def test_every_command_is_listed_with_its_options():
    listed = {}
    for section in page("commands.md").split("\n## ")[1:]:
        shared = re.findall(OPTION, section.partition("|")[0])
        for synopsis in re.findall(r"^\| `(.+?)`", section, re.MULTILINE):
            listed[command_in(synopsis) or synopsis] = {*shared, *re.findall(OPTION, synopsis)}
    assert set(listed) == set(COMMANDS)
    for name, mentioned in listed.items():
        assert [spellings for spellings in options_of(name) if not spellings & mentioned] == [], name
        assert mentioned <= set().union(*options_of(name)), name


def test_examples_use_real_commands_and_options():
    examples = [
        line.strip()
        for file in PAGES
        for line in re.findall(r"(?:^|`|bin/|server )sourcedesk ([a-z][^`#\n]*)", file.read_text("utf-8"), re.MULTILINE)
    ]
    assert examples
    for line in examples:
        assert (name := command_in(line)), line
        assert set(re.findall(OPTION, line)) <= set().union(*options_of(name)), line


def test_every_route_and_metric_is_listed(sqlite_database):
    api = web_client(sqlite_database)
    paths = api.get("/api/openapi.json").json()["paths"]
    routes = {f"{method.upper()} {path}" for path, methods in paths.items() for method in methods}
    assert set(re.findall(r"`((?:GET|POST) [^`?]+)", page("api.md") + page("operating.md"))) == routes
    metrics = re.findall(r"^# TYPE (\w+)", api.get("/metrics").text, re.MULTILINE)
    assert set(re.findall(r"`(sourcedesk_\w+)`", page("operating.md"))) == set(metrics)


def test_links_between_pages_lead_somewhere():
    broken = []
    for source in PAGES:
        prose = re.sub(r"(?s)```.*?```|`.*?`", "", source.read_text("utf-8"))
        for path, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]+))?\)", prose):
            target = source.parent / path if path else source
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{source.name}: {path}#{anchor}")
    assert broken == []

"""Installs from a wheel and from a git URL, away from the checkout. This environment lends the libraries."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
import venv
from importlib.metadata import distribution
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from sourcedesk.db.traces.status import counts
from tests.browser.serving import ServedDesk
from tests.processes import ROOT, wait_for

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
FOLDERS = PROJECT["tool"]["setuptools"]["package-dir"]
FILES = ("pyproject.toml", "README.md", "LICENSE")
PIP = (sys.executable, "-m", "pip")


def run(*command, cwd):
    result = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def files_in(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for parent, _, names in os.walk(folder)
        for name in names
        if (path := Path(parent, name)).suffix != ".pyc"
    }


def libraries_needed(requirements):
    """The names of these libraries and of all that they require."""
    found, waiting = set(), [(Requirement(line), "") for line in requirements]
    while waiting:
        requirement, asked_with = waiting.pop()
        if requirement.marker is None or requirement.marker.evaluate({"extra": asked_with}):
            for name, extra in {(canonicalize_name(requirement.name), e) for e in ("", *requirement.extras)} - found:
                found.add((name, extra))
                waiting += [(Requirement(line), extra) for line in distribution(name).requires or []]
    return {name for name, _ in found}


def lend(name, packages):
    """Link an installed library into `packages`. A shared folder, such as `google`, is not linked whole."""
    library = distribution(name)
    files = {Path(file) for file in library.files if file.parts[0] != ".." and file.suffix != ".pyc"}
    whole = {file.parent for file in files if file.name in ("__init__.py", "METADATA")}
    for path in {next((folder for folder in reversed(file.parents) if folder in whole), file) for file in files}:
        (packages / path).parent.mkdir(parents=True, exist_ok=True)
        (packages / path).symlink_to(library.locate_file(path))


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A repository of the working tree's files, since building writes into the folder that it builds."""
    copy = tmp_path_factory.mktemp("source")
    for folder in FOLDERS.values():
        shutil.copytree(ROOT / folder, copy / folder, symlinks=True, ignore=shutil.ignore_patterns("__pycache__"))
    for name in FILES:
        shutil.copy(ROOT / name, copy)
    git = ("git", "-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false")
    for step in (["init"], ["add", "."], ["commit", "--message", "Copy"]):
        run(*git, *step, cwd=copy)
    return copy


@pytest.fixture(scope="module")
def expected(source):
    return {
        "/".join([*package.split(".")[1:], name]): content
        for package, folder in FOLDERS.items()
        for name, content in files_in(source / folder).items()
    }


def test_a_git_url_installs_every_file(source, expected, tmp_path):
    options = ("--no-index", "--no-deps", "--no-build-isolation", "--no-compile", "--target", tmp_path)
    run(*PIP, "install", *options, f"git+{source.as_uri()}", cwd=tmp_path)
    assert files_in(tmp_path / "sourcedesk") == expected


@pytest.mark.models
def test_a_wheel_with_only_the_libraries_that_it_asks_for_runs_the_main_job(source, expected, tmp_path):
    # A clone made without symlinks has plain files in their place.
    run("git", "clone", "--config", "core.symlinks=false", source, "clone", cwd=tmp_path)
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", ".", "clone", cwd=tmp_path)
    shutil.rmtree(tmp_path / "clone")
    venv.create(tmp_path / "venv", symlinks=True)
    [packages] = (tmp_path / "venv").glob("lib/*/site-packages")
    for name in libraries_needed(PROJECT["project"]["dependencies"]):
        lend(name, packages)
    lent, python = set(packages.iterdir()), tmp_path / "venv" / "bin" / "python"
    # pip resolves the wheel's requirements against what was lent, and fails if anything is lacking or does not fit.
    pinned = ("--no-index", "--constraint", ROOT / "constraints.txt")
    run(*PIP, "--isolated", "--python", python, "install", *pinned, *tmp_path.glob("*.whl"), cwd=tmp_path)
    assert files_in(packages / "sourcedesk") == expected
    assert {path.name.partition("-")[0] for path in set(packages.iterdir()) - lent} == {"sourcedesk"}
    assert subprocess.run([python, "-c", "import pytest"], env={}, capture_output=True).returncode != 0

    class Installed(ServedDesk):
        @staticmethod
        def _command(arguments):
            return [python.with_name("sourcedesk"), *map(str, arguments)]

    examples = packages / "sourcedesk" / "examples" / "traces.jsonl"
    with Installed(tmp_path / "home", real_models=True) as desk:
        del desk.env["PYTHONPATH"]
        assert desk.run("ingest", examples).returncode == 0
        desk.serve()
        wait_for(lambda: counts(desk.database).verified == len(examples.read_text().splitlines()))
        exported = desk.run("export", "--all").stdout.splitlines()
        assert {json.loads(line)["id"] for line in exported} == {json.loads(line)["id"] for line in examples.open()}
        assert 0 < desk.status()["held"] < len(exported)
        assert "failed its self-check" not in desk.output(desk.process)
        assert desk.tracebacks() == []


def test_every_library_has_a_tested_version_that_fits():
    lines = (ROOT / "constraints.txt").read_text().splitlines()
    pins = {canonicalize_name(name): version for name, _, version in (line.partition("==") for line in lines)}
    wanted = [*PROJECT["project"]["dependencies"], *PROJECT["project"]["optional-dependencies"]["dev"]]
    for requirement in map(Requirement, wanted):
        assert pins[canonicalize_name(requirement.name)] in requirement.specifier


def test_the_image_is_built_from_every_folder_that_is_installed():
    let_in = {line[1:] for line in (ROOT / ".dockerignore").read_text().splitlines() if line.startswith("!")}
    assert let_in == {*FOLDERS.values(), *FILES, "constraints.txt"}

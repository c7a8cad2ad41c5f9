"""Installs from a wheel and from a git URL, away from the checkout. The libraries are those of this environment."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.browser.serving import ServedDesk
from tests.processes import ROOT, wait_for

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
FOLDERS = PROJECT["tool"]["setuptools"]["package-dir"]
FILES = ("pyproject.toml", "README.md", "LICENSE")
PIP_INSTALL = (sys.executable, "-m", "pip", "install", "--no-index", "--no-deps", "--no-build-isolation")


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
    run(*PIP_INSTALL, "--no-compile", "--target", tmp_path, f"git+{source.as_uri()}", cwd=tmp_path)
    assert files_in(tmp_path / "sourcedesk") == expected


def test_a_wheel_installs_every_file_and_runs_the_main_job(source, expected, tmp_path):
    # A clone made without symlinks has plain files in their place.
    run("git", "clone", "--config", "core.symlinks=false", source, "clone", cwd=tmp_path)
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", ".", "clone", cwd=tmp_path)
    shutil.rmtree(tmp_path / "clone")
    venv.create(tmp_path / "venv", symlinks=True)
    [packages] = (tmp_path / "venv").glob("lib/*/site-packages")
    run(*PIP_INSTALL, "--target", packages, *tmp_path.glob("*.whl"), cwd=tmp_path)
    assert files_in(packages / "sourcedesk") == expected
    assert {path.name.partition("-")[0] for path in packages.iterdir()} == {"sourcedesk", "bin"}
    assert (packages / "bin" / "sourcedesk").exists()

    # A plain path is not searched for .pth files, so the checkout's editable install stays out of reach.
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    (packages / "tests").mkdir()
    shutil.copy(ROOT / "tests" / "fakes.py", packages / "tests")

    class Installed(ServedDesk):
        @staticmethod
        def _command(arguments):
            return [tmp_path / "venv" / "bin" / "python", "-m", "sourcedesk", *map(str, arguments)]

    examples = packages / "sourcedesk" / "examples" / "traces.jsonl"
    with Installed(tmp_path / "home") as desk:
        del desk.env["PYTHONPATH"]
        assert desk.run("ingest", examples).returncode == 0
        desk.serve()
        wait_for(lambda: desk.status()["verified"] == len(examples.read_text().splitlines()), timeout=180)
        exported = desk.run("export", "--all").stdout.splitlines()
        assert {json.loads(line)["id"] for line in exported} == {json.loads(line)["id"] for line in examples.open()}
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

"""Fixtures for every test. PLASTICA_BUILD names the build folder; the default is build/."""

import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent


class Command:
    """Runs `plastica` as a user would."""

    def __init__(self, path):
        self.path = path

    def __call__(self, *arguments, status=0, **options):
        """The finished process, whose exit status must be `status` unless that is None."""
        defaults = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": 600}
        done = subprocess.run(
            [self.path, *map(str, arguments)],
            encoding="utf-8",
            errors="replace",
            check=False,
            **defaults | options,
        )
        assert status in (None, done.returncode), done.stderr
        return done

    def json(self, *arguments, **options):
        """The object that the command prints under --json."""
        return json.loads(self(*arguments, "--json", **options).stdout)

    def error(self, *arguments, status=1, **options):
        """The message of a call that must fail with one line, and nothing else."""
        done = self(*arguments, status=status, **options)
        assert not done.stdout
        assert done.stderr.startswith("plastica: "), done.stderr
        assert done.stderr.count("\n") == 1, done.stderr
        return done.stderr


@pytest.fixture(scope="session")
def build_folder():
    return Path(os.environ.get("PLASTICA_BUILD", ROOT / "build")).resolve()


@pytest.fixture(scope="session")
def plastica(build_folder):
    path = build_folder / "plastica"
    assert path.is_file(), f"{path} is not built: use ./run test, or set PLASTICA_BUILD"
    return Command(path)


@pytest.fixture(scope="session")
def shared_data():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip(f"the real data sets are not in {folder}")
    return folder

"""Someone with an environment of their own, who has nothing of the checkout but what they install."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager

import pytest

from tests.conftest import ROOT

#: The versions that `make setup` has fetched already.
LOCKED = ["--constraint", ROOT / "requirements.lock"]
_OURS = ("PYTHONPATH", "PYTHONDONTWRITEBYTECODE", "VIRTUAL_ENV", "SPARK_HOME")
WRITE = """
import json, sys, deltalake, pyarrow
deltalake.write_deltalake("lake/orders", pyarrow.table(json.loads(sys.argv[1])), mode="append")
"""


def environment(**settings):
    return {name: value for name, value in os.environ.items() if name not in _OURS} | settings


def run(*command, cwd, exits=0, **settings):
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=environment(**settings), capture_output=True, text=True)
    assert exits is None or done.returncode == exits, f"{command}\n{done.stdout}{done.stderr}"
    return done


def uv(*arguments, cwd):
    return run(pytest.importorskip("uv").find_uv_bin(), "--quiet", *arguments, cwd=cwd)


def tracked_files(*folders):
    """As the next commit would have them."""
    listed = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", *folders, cwd=ROOT).stdout
    return {name for name in listed.split("\0") if (ROOT / name).is_file()}


class User:
    def __init__(self, venv):
        self.venv, self.folder = venv, venv.parent

    def pip(self, action, *arguments):
        uv("pip", action, "--python", self.venv, *arguments, cwd=self.venv)

    @contextmanager
    def without(self, package):
        self.pip("uninstall", package)
        try:
            yield
        finally:
            self.pip("install", package, *LOCKED)

    def run(self, program, *arguments, **settings):
        path = f"{self.venv / 'bin'}{os.pathsep}{os.environ['PATH']}"
        return run(self.venv / "bin" / program, *arguments, cwd=self.folder, PATH=path, **settings)

    @contextmanager
    def running(self, program, *arguments):
        """Yields the process, with all that it says in `stdout`."""
        command, pipes = (
            [self.venv / "bin" / program, *arguments],
            {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT},
        )
        with subprocess.Popen(command, cwd=self.folder, env=environment(), text=True, **pipes) as process:
            try:
                yield process
            finally:
                process.kill()

    def python(self, code, *arguments, **settings):
        return self.run("python", "-c", code, *arguments, **settings)

    def dqs(self, line, **settings):
        return json.loads(self.run("dqs", *line.split(), "--json", **settings).stdout)

    def append(self, **columns):
        self.python(WRITE, json.dumps(columns))

    def save(self, name, text):
        (path := self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


@contextmanager
def new_user(venv):
    uv("venv", "--python", sys.executable, venv, cwd=venv.parent)
    try:
        yield User(venv)
    finally:
        shutil.rmtree(venv)  # most of a gigabyte

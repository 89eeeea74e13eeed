import json

import pytest
from typer.testing import CliRunner

from dqs_core.cli import app


@pytest.fixture
def dqs(lake, monkeypatch):
    monkeypatch.chdir(lake.root)

    def run(line, exits=0):
        result = CliRunner().invoke(app, line.split(), catch_exceptions=False)
        assert result.exit_code == exits, result.output
        return json.loads(result.stdout) if "--json" in line else result.output

    return run

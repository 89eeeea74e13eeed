"""The command that makes definitions from another tool's tests."""

from __future__ import annotations

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from dqs_core.cli.running import Json, emit, reporting_errors
from dqs_core.cli.terminal import printable

if TYPE_CHECKING:
    from dqs_core.adapters.dbt.importing import Imported

app = typer.Typer()


@app.command("import")
def import_definitions(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A dbt manifest.json.", show_default=False)],
    lake: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The folder of the tables; by default sources are from_asset.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Print a dbt manifest's tests as definitions, and list those that cannot be converted. Connects to nothing."""
    with reporting_errors(as_json):
        from dqs_core.adapters.dbt.importing import import_manifest
        from dqs_core.adapters.dbt.manifest import read_manifest

        imported = import_manifest(read_manifest(file), lake)
    emit(imported, as_json, _show)


def _show(imported: Imported) -> None:
    import yaml

    converted = sum(len(definition["assertions"]) for definition in imported.definitions)
    summary = f"Converted {converted} of {converted + len(imported.skipped)} tests."
    for comment in (summary, *(f"Not converted: {each.test}: {each.reason}" for each in imported.skipped)):
        typer.echo(f"# {printable(comment)}")
    for definition in imported.definitions:
        # A model and a source may each have added settings, and assertions read best at the end.
        document = _literal(dict(sorted(definition.items(), key=lambda item: item[0] == "assertions")))
        typer.echo(yaml.safe_dump(document, sort_keys=False, explicit_start=True, width=120), nl=False)


def _literal(value: Any) -> Any:
    """Escapes whatever the loader would take for an environment variable."""
    if isinstance(value, dict):
        return {key: _literal(each) for key, each in value.items()}
    if isinstance(value, list):
        return [*map(_literal, value)]
    return re.sub(r"\$\{[A-Za-z_][A-Za-z0-9_]*(:-[^}]*)?\}", r"$\g<0>", value) if isinstance(value, str) else value

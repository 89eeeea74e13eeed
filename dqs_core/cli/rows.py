"""The command that exports failing rows."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from dqs_core.cli.running import DatasetName, Version, workspace_session
from dqs_core.domain.errors import UsageError, suggest
from dqs_core.domain.quantities import count_of

app = typer.Typer()
_FORMATS = ("csv", "parquet", "jsonl")


@app.command()
def rows(
    dataset: DatasetName,
    assertion: Annotated[str, typer.Argument(metavar="ASSERTION", show_default=False)],
    version: Version = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="By default, standard output.")
    ] = None,
    format: Annotated[
        str | None, typer.Option(metavar="NAME", help="csv, parquet or jsonl; by default the file's ending, or csv.")
    ] = None,
) -> None:
    """Write every row that fails an assertion, with the reason."""
    with workspace_session(as_json=False) as (project, workspace):
        from dqs_core.adapters.export import write_rows
        from dqs_core.adapters.whole_files import refuse_sources, replacing

        chosen = _format(format, output)
        if output is None:
            if chosen == "parquet" and sys.stdout.isatty():
                raise UsageError("Parquet is not for a terminal; add --output FILE")
            write_rows(project.rows(dataset, assertion, version), chosen, sys.stdout.buffer)
            return
        refuse_sources(output, (definition.location for definition in workspace.definitions().values()))
        failing = project.rows(dataset, assertion, version)
        with replacing(output) as file:
            count = write_rows(failing, chosen, file)
    typer.echo(f"Wrote {count_of(count, 'row')} to {output}.", err=True)


def _format(given: str | None, output: Path | None) -> str:
    from dqs_core.adapters.files.listing import format_of

    if given is None and output and output.suffix:
        given = format_of(output.name)
        if given is None or output.suffix.lower() in (".gz", ".tsv", ".psv"):
            raise UsageError(
                f"the format of {output.name} is not known; end it in .csv, .parquet or .jsonl, or add --format"
            )
    if (chosen := (given or "csv").lower()) not in _FORMATS:
        raise UsageError(f"there is no format {given!r}; {suggest(chosen, _FORMATS)}")
    return chosen

"""Commands that help to write definitions."""

from pathlib import Path
from typing import Annotated

import typer

from dqs_core.cli.running import Json, emit, workspace_session

app = typer.Typer()


@app.command()
def profile(
    table: Annotated[Path, typer.Argument(metavar="PATH", help="A Delta table, or files.", show_default=False)],
    name: Annotated[str | None, typer.Option(metavar="DATASET", help="By default the table's.")] = None,
    history: Annotated[int, typer.Option(metavar="N", min=0, help="The earlier versions to try it on.")] = 20,
    as_json: Json = False,
) -> None:
    """Print a draft definition that the table passes, to save in quality/. Records nothing."""
    with workspace_session(as_json) as (_, workspace):
        from dqs_core.cli.views.drafts import as_document, show_draft
        from dqs_core.profiling import draft
        from dqs_core.wiring import definitions_folder

        result = draft(table, definitions_folder(), name, history, workspace.progress)
    emit(as_document(result), as_json, lambda _: show_draft(result))

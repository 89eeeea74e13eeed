"""Commands for the decisions that people make: plan, probation, approve, rollback and release."""

from typing import Annotated

import typer

from dqs_core.cli.running import By, DatasetName, DatasetNames, Json, Reason, emit, session
from dqs_core.cli.views import changes, present

app = typer.Typer()


@app.command()
def plan(datasets: DatasetNames = None, as_json: Json = False) -> None:
    """Preview what edited definitions would do, without changing the store."""
    with session(as_json) as project:
        result = project.plan(*datasets or ())
    emit(result, as_json, changes.show_plan)


@app.command()
def probation(dataset: DatasetName, as_json: Json = False) -> None:
    """Show the edits that await approval, and how each new assertion fared over the last 30 days."""
    with session(as_json) as project:
        result = project.probation(dataset)
    emit(result, as_json, changes.show_probation)


@app.command()
def approve(dataset: DatasetName, by: By, reason: Reason, as_json: Json = False) -> None:
    """Put a dataset's edits into force. Exits 1 until each new assertion has been replayed."""
    with session(as_json) as project:
        result = project.approve(dataset, by=by, reason=reason)
    emit(result, as_json, changes.show_probation)


@app.command()
def rollback(
    dataset: DatasetName,
    version: Annotated[int, typer.Option(metavar="N", help="The version to go back to.")],
    by: By,
    reason: Reason,
    as_json: Json = False,
) -> None:
    """Move consumers back to an earlier good version, and pin them there."""
    with session(as_json) as project:
        result = project.rollback(dataset, version, by=by, reason=reason)
    emit(result, as_json, present.show_promotion)


@app.command()
def release(dataset: DatasetName, by: By, reason: Reason, as_json: Json = False) -> None:
    """End a rollback, so that the gate may move again."""
    with session(as_json) as project:
        result = project.release(dataset, by=by, reason=reason)
    emit(result, as_json, present.show_promotion)

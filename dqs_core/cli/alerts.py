"""The commands for alerts."""

import typer

app = typer.Typer()

"""The routes under /api/v1."""

from typing import Any

from fastapi import FastAPI

from dqs_core.web.api import datasets, definitions, evaluations, governance, lineage, operations
from dqs_core.web.errors import ErrorReply

_ERRORS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": ErrorReply, "description": "The request is at fault, or is refused."},
    503: {"model": ErrorReply, "description": "The store, or a table's storage, does not answer."},
}


def add_to(app: FastAPI) -> None:
    for module in (datasets, definitions, evaluations, governance, lineage, operations):
        app.include_router(
            module.router, prefix="/api/v1", responses=_ERRORS, tags=[module.__name__.rpartition(".")[2]]
        )
    app.include_router(operations.router, include_in_schema=False)  # where probes and scrapers look by default
    schema = app.openapi()  # which the app keeps
    schema["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    schema["security"] = [{"token": []}, {}]

"""The console: pages rendered on the server, and the forms on them."""

from fastapi import Depends, FastAPI

from dqs_core.web.console import actions, dataset, editor, lineage, overview, records, signing_in
from dqs_core.web.console.forms import refuse_forgery


def add_to(app: FastAPI) -> None:
    for module in (overview, dataset, editor, lineage, records, actions, signing_in):
        app.include_router(module.router, include_in_schema=False, dependencies=[Depends(refuse_forgery)])

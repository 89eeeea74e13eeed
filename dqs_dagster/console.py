"""Links from Dagster's UI to the console of `dqs serve`."""

import os
from urllib.parse import quote

import dagster as dg


def console_link(dataset: str, version: int | None = None) -> dict[str, dg.UrlMetadataValue]:
    """Metadata, which is empty unless `DQS_CONSOLE_URL` says where the console is."""
    if not (address := os.environ.get("DQS_CONSOLE_URL")):
        return {}
    page = f"{address.rstrip('/')}/datasets/{quote(dataset)}"
    return {"dqs_console": dg.MetadataValue.url(page if version is None else f"{page}/versions/{version}")}

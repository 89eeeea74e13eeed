"""Reads OpenLineage run, job and dataset events. Real ones omit `schemaURL`, so only what is used is required."""

from typing import Any, TypeVar

from dqs_core.domain.lineage.accounts import Account, Edge, Rank, Run, is_personal, time_of
from dqs_core.domain.lineage.names import checked, column_name, is_storage, table_name

T = TypeVar("T")
_TYPES = ("START", "RUNNING", "COMPLETE", "ABORT", "FAIL", "OTHER")
_NOUNS: dict[type, str] = {dict: "an object", list: "a list", str: "text"}


def account_of(event: dict[str, Any]) -> Account:
    """Raises ValueError, with the reason, for one that is malformed."""
    account = Account(time_of(event.get("eventTime"), "eventTime"))
    if "job" not in event and "run" not in event:
        _dataset(_part(event, "dataset", dict, "an event without a job"), account)
        return account
    job = _part(event, "job", dict, "the event")
    name = checked(f"{_part(job, 'namespace', str, 'job')}/{_part(job, 'name', str, 'job')}")
    if (state := event.get("eventType") or "OTHER") not in _TYPES:
        raise ValueError(f"eventType is none of {', '.join(_TYPES)}")
    if event.get("run") is None:
        run = Run(name, f"declared {account.at}", account.at, account.at, "COMPLETE")
    else:
        run = Run(
            name,
            checked(_part(_part(event, "run", dict, "the event"), "runId", str, "run")),
            account.at,
            account.at,
            state,
        )
    run.inputs = {_dataset(each, account) for each in _objects(event, "inputs")}
    owner = _owner(_optional(job, "facets"))
    for output in _objects(event, "outputs"):
        run.outputs.add(written := _dataset(output, account))
        if owner:
            account.facts.setdefault((written[0], "owner"), owner)
        if lineage := _optional(_optional(output, "facets"), "columnLineage"):
            run.edges |= {Edge(_column(each), written[0]) for each in _objects(lineage, "dataset")}
            for column in (fields := _optional(lineage, "fields")):
                target = column_name(written[0], column)
                run.edges |= {
                    Edge(_column(each), target) for each in _objects(_optional(fields, column), "inputFields")
                }
    account.runs.append(run)
    return account


def _dataset(dataset: dict[str, Any], account: Account) -> tuple[str, str]:
    name, facets = _table(dataset), _optional(dataset, "facets")
    if not facets:
        return name, ""
    if links := _objects(_optional(facets, "symlinks"), "identifiers"):
        account.aliases.append({n: Rank.STORAGE if is_storage(n) else Rank.OTHER for n in [name, *map(_table, links)]})
        # A catalog's name for a table is often given under its warehouse's path, but is not where the table is.
        tables = {_table(link) for link in links if link.get("type") == "TABLE"} - {name}
        account.aliases[-1] |= dict.fromkeys(tables, Rank.OTHER)
    if owner := _owner(facets):
        account.facts[name, "owner"] = owner
    if type := _optional(facets, "datasetType").get("datasetType"):
        account.facts[name, "kind"] = "view" if type == "VIEW" else "table"
    for tag in _objects(_optional(facets, "tags"), "tags"):
        if tag.get("field") and any(is_personal(tag.get(part)) for part in ("key", "value")):
            value = "" if str(tag.get("value")).lower() == "false" else "true"
            account.facts[column_name(name, _part(tag, "field", str, "a tag")), "personal"] = value
    version = _optional(facets, "version").get("datasetVersion")
    return name, "" if version in (None, "") else checked(str(version))


def _owner(facets: dict[str, Any]) -> str | None:
    owners = _objects(_optional(facets, "ownership"), "owners") if facets else []
    return checked(_part(owners[0], "name", str, "an owner")).removeprefix("team:") if owners else None


def _table(identifier: dict[str, Any]) -> str:
    return table_name(_part(identifier, "namespace", str, "a dataset"), _part(identifier, "name", str, "a dataset"))


def _column(field: dict[str, Any]) -> str:
    return column_name(_table(field), _part(field, "field", str, "an input field"))


def _part(parent: dict[str, Any], key: str, type: type[T], whose: str) -> T:
    if not isinstance(value := parent.get(key), type):
        raise ValueError(f"{whose} needs `{key}`, as {_NOUNS[type]}")
    return value


def _optional(parent: dict[str, Any], key: str) -> dict[str, Any]:
    return {} if parent.get(key) is None else _part(parent, key, dict, "the event")


def _objects(parent: dict[str, Any], key: str) -> list[dict[str, Any]]:
    items = [] if parent.get(key) is None else _part(parent, key, list, "the event")
    if not all(isinstance(item, dict) for item in items):
        raise ValueError(f"each of `{key}` has to be an object")
    return items

"""Says in words what an assertion saw."""

from datetime import timedelta
from typing import Any

from dqs_core.domain.quantities import count_of, show_duration
from dqs_core.domain.schema import MissingColumnError
from dqs_core.domain.verdict import Result, Value


def seen(result: Result, kind: str) -> str:
    if result.verdict is None:
        return result.error or ""
    finding = result.verdict.finding
    detail = finding.detail
    if finding.missing_column:
        return str(MissingColumnError(finding.missing_column, detail["nearest"]))
    if "groups" not in detail:
        text = _amount(vars(finding) | detail, kind)
    elif worst := detail["worst_groups"]:
        examples = "; ".join(f"{_label(group['group'])}: {_amount(group, kind)}" for group in worst[:3])
        more = "; ..." if detail["failing_groups"] > 3 else ""
        text = f"{detail['failing_groups']:,} of {count_of(detail['groups'], 'group')} ({examples}{more})"
    else:
        text = f"all within bounds in {count_of(detail['groups'], 'group')}"
    return text + "".join(f", against {name} version {at.number}" for name, at in result.compared.items())


def _label(group: list[str | None]) -> str:
    return ", ".join("NULL" if part is None else part for part in group)


def _amount(facts: dict[str, Any], kind: str) -> str:
    violations, rows = facts.get("violations"), facts.get("rows")
    if violations is not None and rows is not None:
        share = f" ({100 * violations / rows:.3g}%)" if 0 < violations < rows else ""
        return f"{count_of(violations, 'violation')} in {count_of(rows, 'row')}{share}"
    if doubtful := facts.get("doubtful_rows"):
        return f"`where` cannot be computed for {count_of(doubtful, 'row')}"
    nulls = f" and {count_of(facts['nulls'], 'NULL')}" if facts.get("nulls") else ""
    if kind == "freshness" and isinstance(facts["value"], int | float):
        return f"{show_duration(timedelta(seconds=facts['value']))} old"
    return _value(facts["value"]) + nulls


def _value(value: Value) -> str:
    if isinstance(value, float):
        return f"{value:,.10g}"
    return "no value" if value is None else value if isinstance(value, str) else f"{value:,}"

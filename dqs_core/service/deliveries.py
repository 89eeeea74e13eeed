"""Which commits brought rows, and which of those a later version still holds."""

from collections.abc import Callable

from dqs_core.domain.errors import EvaluationError, GoneError, UnreadableError
from dqs_core.domain.snapshot import DataFile, Position, Snapshot, Version
from dqs_core.service.ports import Ledger, Source

#: These may write files, but only with rows that the table had.
_REMOVING = ("DELETE", "TRUNCATE")


def is_delivery(version: Version) -> bool:
    return version.changes_data and (version.operation or "").upper() not in _REMOVING


def last_delivery(ledger: Ledger, version: Version) -> Version:
    """The version itself, if none before it is known."""
    found: Version | None = version
    while found and not is_delivery(found):
        found = ledger.last_change(version.dataset, Position(found.generation, found.number - 1))
    return found or version


def written_by(source: Source, version: Version, snapshot: Snapshot) -> tuple[DataFile, ...]:
    try:
        return source.written_by(version.number, snapshot)
    except UnreadableError as error:
        raise GoneError(f"what version {version.number} wrote cannot be told, since {error}") from None


def carried_failures(
    source: Source, versions: list[Version], load: Callable[[], Snapshot], stands: Callable[[Position], bool | None]
) -> list[int]:
    """Among `versions`, the deliveries but the last whose failure `stands`, and whose rows the snapshot may hold.

    Once files have been rewritten without a delivery, their rows cannot be told apart. None stands for no verdict.
    """
    deliveries = [version for version in versions if is_delivery(version)][:-1]
    if not (doubtful := [version for version in deliveries if stands(version.position) is not False]):
        return []
    snapshot = load()
    rewrites = (each for each in reversed(versions) if not is_delivery(each) and written_by(source, each, snapshot))
    rewritten = next((each.number for each in rewrites), -1)
    held = [each for each in doubtful if each.number < rewritten or written_by(source, each, snapshot)]
    if unjudged := next((each for each in held if stands(each.position) is None), None):
        raise EvaluationError(
            f"it holds the rows of version {unjudged.number}, which has no verdict; run `dqs backfill`, or override"
        )
    return [each.number for each in held]

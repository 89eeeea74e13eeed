"""The store's tables as they are today. The migrations must arrive at exactly these."""

import json
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Dialect,
    Float,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
    TypeDecorator,
)


class Moment(TypeDecorator[datetime]):
    """UTC on the way in and out, since SQLite keeps no zone."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and (value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC))


class Words(TypeDecorator[str]):
    """Free text. NUL and lone surrogates, which a database cannot hold, are kept as escapes."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and value.encode(errors="backslashreplace").decode().replace("\0", "\\x00")


class Document(TypeDecorator[Any]):
    """JSON kept as text, so that its bytes and the order of its keys survive."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> str:
        return json.dumps(value, separators=(",", ":"))

    def process_result_value(self, value: str | None, dialect: Dialect) -> Any:
        return value and json.loads(value)


metadata = MetaData()
Name = Text().with_variant(Text(collation="C"), "postgresql")  # ordered by its bytes, as on SQLite
Serial = BigInteger().with_variant(Integer, "sqlite")


def _key(name: str, type: Any) -> Column[Any]:
    return Column(name, type, primary_key=True, autoincrement=False)


def _required(name: str, type: Any) -> Column[Any]:
    return Column(name, type, nullable=False)


def _position() -> list[Column[Any]]:
    return [_required("generation", Integer), _required("number", BigInteger)]


# Records: append-only, and the source of every answer.

revisions = Table(
    "dqs_revisions",
    metadata,
    _key("dataset", Words),
    _key("number", Integer),
    _required("digest", Text),
    _required("recorded_at", Moment),
    _required("written", Document),
    _required("enforced", Document),
    Column("approved_by", Words),
    Column("reason", Words),
)
assertions = Table(
    "dqs_assertions",
    metadata,
    _key("dataset", Words),
    _key("name", Words),
    _key("revision", Integer),
    _required("recorded_at", Moment),
    _required("fingerprint", Text),
    _required("timezone", Text),
    _required("document", Document),
)
versions = Table(
    "dqs_versions",
    metadata,
    _key("dataset", Words),
    _key("generation", Integer),
    _key("number", BigInteger),
    Column("commit_id", Text),
    _required("committed_at", Moment),
    _required("as_of", Moment),
    _required("changes_data", Boolean),
    Column("operation", Words),
    Column("author", Words),
    _required("logged", Boolean),
)
verdicts = Table(
    "dqs_verdicts",
    metadata,
    _key("key", Text),
    _required("dataset", Words),
    _required("version", BigInteger),
    _required("fingerprint", Text),
    _required("outcome", Text),
    _required("body", Text),
)
evaluations = Table(
    "dqs_evaluations",
    metadata,
    Column("id", Serial, primary_key=True),
    _required("dataset", Words),
    *_position(),
    _required("revision", Integer),
    _required("trigger", Words),
    _required("started_at", Moment),
    _required("seconds", Float),
    Column("engine", Text),
    Column("run_id", Words),
    Column("snapshot", Text),
    Column("stamp", Text),
    Column("table_id", Words),
    Column("rows", BigInteger),
    Column("problem", Words),
    _required("complete", Boolean),
    _required("files_scanned", Integer),
    _required("cost", Document),
    Index("dqs_evaluations_by_version", "dataset", "generation", "number"),
)
results = Table(
    "dqs_results",
    metadata,
    Column("evaluation_id", BigInteger, ForeignKey(evaluations.c.id), primary_key=True),
    _key("fingerprint", Text),
    _key("historic", Boolean),
    _required("compared", Document),
    Column("verdict_key", Text, ForeignKey(verdicts.c.key)),
    Column("error", Words),
    _required("gone", Boolean),
    _required("degraded", Boolean),
)
facts = Table("dqs_facts", metadata, _key("key", Text), _required("body", Document))
moves = Table(
    "dqs_moves",
    metadata,
    _key("dataset", Words),
    _key("sequence", Integer),
    _required("kind", Text),
    *_position(),
    _required("snapshot", Text),
    _required("location", Words),
    _required("moved_at", Moment),
    _required("guarded", Boolean),
    _required("state", Text),
    _required("preceded_by", Document),
    _required("waivers", Document),
    _required("left_out", Document),
    _required("held", Document),
    Column("moved_by", Words),
    Column("reason", Words),
)
reads = Table(
    "dqs_reads",
    metadata,
    Column("id", Serial, primary_key=True),
    _required("dataset", Words),
    *_position(),
    _required("consumer", Words),
    _required("read_at", Moment),
    Column("run_id", Words),
    Index("dqs_reads_by_version", "dataset", "generation", "number"),
    Index("dqs_reads_by_run", "run_id"),
    Index("dqs_reads_by_consumer", "consumer", "dataset"),
)
audit = Table(
    "dqs_audit",
    metadata,
    _key("sequence", BigInteger),
    *(_required(name, Text) for name in ("at", "dataset", "action", "actor", "reason", "detail", "previous", "hash")),
    Column("refers_to", BigInteger),
    Index("dqs_audit_by_action", "action", "dataset"),
    Index("dqs_audit_by_waiver", "refers_to"),
)
writes = Table(
    "dqs_writes",
    metadata,
    _key("dataset", Words),
    _key("generation", Integer),
    _key("number", BigInteger),
    _key("run_id", Words),
    _required("producer", Words),
    Index("dqs_writes_by_run", "run_id"),
)
lineage_events = Table(
    "dqs_lineage_events",
    metadata,
    _key("digest", Name),
    _required("kind", Text),
    _required("at", BigInteger),
    _required("body", Text),
)
lineage_rejects = Table(
    "dqs_lineage_rejects",
    metadata,
    _key("digest", Name),
    _required("received_at", Moment),
    *(_required(name, Words) for name in ("origin", "reason", "body")),
)
RECORDS = tuple(metadata.tables)

# Notes: may be replaced or deleted without changing a verdict.

samples = Table("dqs_samples", metadata, _key("key", Text), _required("sample", Document))
views = Table("dqs_views", metadata, _key("dataset", Words), _required("shown", Text))
streaks = Table(
    "dqs_streaks",
    metadata,
    _key("dataset", Words),
    _key("fingerprint", Text),
    _required("revision", Integer),
    _required("count", Integer),
    _required("tried_at", Moment),
)
audit_end = Table("dqs_audit_end", metadata, _key("sequence", BigInteger), _required("hash", Text))
looks = Table("dqs_looks", metadata, _key("dataset", Words), _required("looked_at", Moment), Column("problem", Words))

# The index: rebuilt from the records by `dqs rebuild-index`.

standings = Table("dqs_state_index", metadata, _key("dataset", Words), _required("standing", Text))
parents = Table("dqs_parent_index", metadata, _key("parent", Words), _key("dataset", Words))
settled = Table("dqs_settled_index", metadata, _key("dataset", Words), _required("revision", Integer), *_position())

# The lineage graph: rebuilt from the events by `dqs lineage rebuild`. Times are in microseconds.
# A shape is one set of a job's edges, which all the runs that had it share.
lineage_runs = Table(
    "dqs_lineage_runs",
    metadata,
    _key("job", Name),
    _key("run_id", Name),
    _required("started", BigInteger),
    _required("ended", BigInteger),
    Column("shape", Name),
    _required("body", Text),
    Index("dqs_lineage_runs_by_id", "run_id"),
    Index("dqs_lineage_runs_by_time", "job", "started"),
)
lineage_outputs = Table("dqs_lineage_outputs", metadata, _key("name", Name), _key("job", Name), _key("run_id", Name))
lineage_edges = Table(
    "dqs_lineage_edges",
    metadata,
    *(_required(name, Name) for name in ("job", "shape", "source", "target")),
    *(_required(name, Boolean) for name in ("gated", "tables_only", "latest")),
    Index("dqs_lineage_edges_by_shape", "job", "shape"),
    Index("dqs_lineage_edges_down", "source", "latest", "target", "tables_only"),
    Index("dqs_lineage_edges_up", "target", "latest", "source", "tables_only"),
)
lineage_aliases = Table(
    "dqs_lineage_aliases",
    metadata,
    _key("name", Name),
    _required("rank", Integer),
    _required("canonical", Name),
    Index("dqs_lineage_aliases_by_table", "canonical"),
)
lineage_facts = Table(
    "dqs_lineage_facts",
    metadata,
    _key("name", Name),
    _key("fact", Name),
    _required("at", BigInteger),
    _required("value", Text),
)

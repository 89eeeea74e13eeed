"""The store's tables for lineage."""

from sqlalchemy import BigInteger, Boolean, Column, Index, Integer, Table, Text

from dqs_core.adapters.store.columns import Moment, Name, Words, key, metadata, required

lineage_events = Table(
    "dqs_lineage_events",
    metadata,
    key("digest", Name),
    required("kind", Text),
    required("at", BigInteger),
    required("body", Text),
)
lineage_rejects = Table(
    "dqs_lineage_rejects",
    metadata,
    key("digest", Name),
    required("received_at", Moment),
    *(required(name, Words) for name in ("origin", "reason", "body")),
)
RECORDS = (lineage_events, lineage_rejects)

# The lineage graph: rebuilt from the events by `dqs lineage rebuild`. Times are in microseconds.
# A shape is one set of a job's edges, which all the runs that had it share.
lineage_runs = Table(
    "dqs_lineage_runs",
    metadata,
    key("job", Name),
    key("run_id", Name),
    required("started", BigInteger),
    required("ended", BigInteger),
    Column("shape", Name),
    required("body", Text),
    Index("dqs_lineage_runs_by_id", "run_id"),
    Index("dqs_lineage_runs_by_time", "job", "started"),
)
lineage_outputs = Table("dqs_lineage_outputs", metadata, key("name", Name), key("job", Name), key("run_id", Name))
lineage_edges = Table(
    "dqs_lineage_edges",
    metadata,
    *(required(name, Name) for name in ("job", "shape", "source", "target")),
    *(required(name, Boolean) for name in ("gated", "tables_only", "latest")),
    Index("dqs_lineage_edges_by_shape", "job", "shape"),
    Index("dqs_lineage_edges_down", "source", "latest", "target", "tables_only"),
    Index("dqs_lineage_edges_up", "target", "latest", "source", "tables_only"),
)
lineage_aliases = Table(
    "dqs_lineage_aliases",
    metadata,
    key("name", Name),
    required("rank", Integer),
    required("canonical", Name),
    Index("dqs_lineage_aliases_by_table", "canonical"),
)
lineage_facts = Table(
    "dqs_lineage_facts",
    metadata,
    key("name", Name),
    key("fact", Name),
    required("at", BigInteger),
    required("value", Text),
)

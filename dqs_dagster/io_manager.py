"""How assets get the promoted version as an input."""

from collections.abc import Callable
from typing import Any

import dagster as dg

from dqs_core.service.reading import read, read_frame
from dqs_dagster.resource import DATASET_KEY, DqsResource, as_failure, reader_for, workspace_of

_TYPES = "a DataFrame of pandas, Polars or Spark, a polars.LazyFrame, a pyarrow.Table or a pyarrow.RecordBatchReader"


class PromotedVersionIOManager(dg.ConfigurableIOManager):
    """Loads a published asset as the type that the input is annotated with.

    The input's metadata may hold `columns`, `allow_gaps` and `allow_unsafe`. Without an annotation it is an Arrow
    table, or pandas for the datasets in `pandas_by_default`, whose own IO manager would have given that.
    """

    dqs: dg.ResourceDependency[DqsResource]
    pandas_by_default: list[str]

    def handle_output(self, context: dg.OutputContext, obj: object) -> None:
        """There is nothing to store: publishing only moves a pointer."""

    def load_input(self, context: dg.InputContext) -> object:
        upstream, wanted = context.upstream_output, context.dagster_type.typing_type
        if (dataset := (upstream.definition_metadata if upstream else {}).get(DATASET_KEY)) is None:
            raise dg.Failure(
                f"{context.asset_key.to_user_string()} names no dataset; add {DATASET_KEY!r} to its metadata"
            )
        kind = f"{getattr(wanted, '__module__', '').partition('.')[0]}.{getattr(wanted, '__name__', '')}"
        if wanted in (Any, object):
            kind = "pandas.DataFrame" if dataset in self.pandas_by_default else "pyarrow.Table"
        if kind not in (*_FROM_ARROW, "pyspark.DataFrame"):
            raise dg.Failure(
                f"{context.name} cannot be loaded as {context.dagster_type.display_name}; annotate it as {_TYPES}"
            )
        options = context.definition_metadata or {}
        unsafe, gaps = (options.get(name) is True for name in ("allow_unsafe", "allow_gaps"))
        with as_failure():
            workspace, reader = (
                workspace_of(self.dqs),
                reader_for(dataset, options.get("columns"), unsafe, None, gaps, context.name),
            )
            if kind in _FROM_ARROW:
                return _FROM_ARROW[kind](read(workspace, dataset, reader))
            return read_frame(workspace, dataset, reader)


def _polars(batches: Any) -> Any:
    import polars

    return polars.from_arrow(batches.read_all())


def _dataset(batches: Any) -> Any:
    import pyarrow.dataset

    return pyarrow.dataset.dataset(batches.read_all())


_FROM_ARROW: dict[str, Callable[[Any], Any]] = {
    "pyarrow.RecordBatchReader": lambda batches: batches,
    "pyarrow.Table": lambda batches: batches.read_all(),
    "pyarrow.Dataset": _dataset,
    "pandas.DataFrame": lambda batches: batches.read_pandas(),
    "polars.DataFrame": _polars,
    "polars.LazyFrame": lambda batches: _polars(batches).lazy(),
}

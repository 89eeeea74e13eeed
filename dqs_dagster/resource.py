"""How assets get the promoted version: by a resource, or by an IO manager."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

import dagster as dg

from dqs_core import Dataset, DqsError, Project, StoreError
from dqs_core.service.reading import Reader, read, read_frame
from dqs_core.service.workspace import Workspace
from dqs_core.wiring import open_workspace

if TYPE_CHECKING:
    import pyarrow as pa
    from pyspark.sql import DataFrame

RESOURCE_KEY = "dqs"
IO_MANAGER_KEY = "dqs_io_manager"


@contextmanager
def as_failure() -> Iterator[None]:
    """Shows DQS's own message as the cause of a step's failure."""
    try:
        yield
    except DqsError as error:
        raise dg.Failure(str(error), allow_retries=isinstance(error, StoreError)) from None


class DqsResource(dg.ConfigurableResource):  # type: ignore[type-arg]
    """Opens a DQS project. Whatever is left out is taken from the environment, as the `dqs` command does.

    Args:
        definitions: The folder of YAML files.
        home: The folder for the SQLite store and the cache.
        store: A SQLAlchemy URL of another store. Give it as `dg.EnvVar` if it holds a password.
        datasets: Definitions written in Python, instead of a folder.
        spark: A SparkSession, or dagster-pyspark's resource. By default the active session, or else a new one.

    Example:
        .. code-block:: python

            @dg.asset(deps=["orders_published"])
            def revenue(dqs: DqsResource) -> None:
                for batch in dqs.read("orders", ["amount"]):
                    ...
    """

    definitions: str | None = None
    home: str | None = None
    store: str | None = None
    datasets: dg.ResourceDependency[Any] = None  # type: ignore[assignment]
    spark: dg.ResourceDependency[Any] = None  # type: ignore[assignment]

    @property
    def project(self) -> Project:
        return Project(workspace_of(self))

    def read(
        self, dataset: str, columns: Sequence[str] | None = None, *, allow_unsafe: bool = False
    ) -> "pa.RecordBatchReader":
        """Streams the promoted version, and records the running asset as its reader."""
        with as_failure():
            return read(workspace_of(self), dataset, _reader(columns, allow_unsafe))

    def read_spark(
        self, dataset: str, columns: Sequence[str] | None = None, *, allow_unsafe: bool = False
    ) -> "DataFrame":
        """As `read`, but gives a Spark DataFrame."""
        with as_failure():
            frame: DataFrame = read_frame(workspace_of(self), dataset, _reader(columns, allow_unsafe))
            return frame


def _reader(columns: Sequence[str] | None, allow_unsafe: bool) -> Reader:
    try:
        context = dg.OpExecutionContext.get()
    except dg.DagsterInvariantViolationError:  # called from a sensor, a schedule or a test
        return Reader("dagster", columns, None, allow_unsafe)
    return Reader(_consumer(context), columns, context.run_id, allow_unsafe)


def _consumer(context: dg.OpExecutionContext) -> str:
    keys = context.selected_asset_keys if context.has_assets_def else ()
    return ", ".join(sorted(key.to_user_string() for key in keys)) or f"{context.job_name}.{context.op.name}"


def workspace_of(resource: DqsResource) -> Workspace:
    def setting(value: str | None) -> str | None:
        # Dagster fills these in only once a run starts, and definitions are needed before that.
        return value.get_value() if isinstance(value, dg.EnvVar) else value

    datasets: Sequence[Dataset] | None = resource.datasets
    definitions = setting(resource.definitions) if datasets is None else datasets
    return open_workspace(
        definitions, setting(resource.home), setting(resource.store), partial(_session_of, resource.spark)
    ).pinned()


def _session_of(spark: Any) -> Any:
    """Sensors run outside any step, so there Dagster has not started the resource."""
    if isinstance(spark, dg.ConfigurableResource) and getattr(spark, "_spark_session", True) is None:
        spark.setup_for_execution(dg.build_init_resource_context())
    return getattr(spark, "spark_session", spark)


class PromotedVersionIOManager(dg.ConfigurableIOManager):
    """Loads a published asset as a `pyarrow.Table`, a `pyarrow.RecordBatchReader` or a `pyspark.sql.DataFrame`.

    `dg.AssetIn(metadata={"columns": [...]})` reads only those columns.
    """

    dqs: dg.ResourceDependency[DqsResource]
    datasets_by_key: dict[str, str]

    def handle_output(self, context: dg.OutputContext, obj: object) -> None:
        """There is nothing to store: publishing only moves a pointer."""

    def load_input(self, context: dg.InputContext) -> object:
        import pyarrow as pa

        wanted = context.dagster_type.typing_type
        for_spark = getattr(wanted, "__module__", "").startswith("pyspark.sql")
        if not for_spark and wanted not in (Any, object, pa.Table, pa.RecordBatchReader):
            raise dg.Failure(
                f"{context.name} cannot be loaded as {context.dagster_type.display_name}; "
                "annotate it as pyarrow.Table, pyarrow.RecordBatchReader or pyspark.sql.DataFrame"
            )
        options = context.definition_metadata or {}
        dataset = self.datasets_by_key[context.asset_key.to_user_string()]
        columns, allow_unsafe = options.get("columns"), options.get("allow_unsafe") is True
        if for_spark:
            return self.dqs.read_spark(dataset, columns, allow_unsafe=allow_unsafe)
        reader = self.dqs.read(dataset, columns, allow_unsafe=allow_unsafe)
        return reader if wanted is pa.RecordBatchReader else reader.read_all()

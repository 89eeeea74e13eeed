"""How assets get the promoted version: by a resource, or by an IO manager."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import dagster as dg

from dqs_core import Dataset, DqsError, Project, StoreError
from dqs_core.service.reading import read
from dqs_core.service.workspace import Workspace
from dqs_core.wiring import open_workspace

if TYPE_CHECKING:
    import pyarrow as pa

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

    @property
    def project(self) -> Project:
        return Project(workspace_of(self))

    def read(
        self, dataset: str, columns: Sequence[str] | None = None, *, allow_unsafe: bool = False
    ) -> "pa.RecordBatchReader":
        """Streams the promoted version, and records the running asset as its reader."""
        try:
            context = dg.OpExecutionContext.get()
        except dg.DagsterInvariantViolationError:  # called from a sensor, a schedule or a test
            consumer, run_id = "dagster", None
        else:
            consumer, run_id = _consumer(context), context.run_id
        with as_failure():
            return read(workspace_of(self), dataset, columns, consumer, run_id, allow_unsafe=allow_unsafe)


def _consumer(context: dg.OpExecutionContext) -> str:
    keys = context.selected_asset_keys if context.has_assets_def else ()
    return ", ".join(sorted(key.to_user_string() for key in keys)) or f"{context.job_name}.{context.op.name}"


def workspace_of(resource: DqsResource) -> Workspace:
    def setting(value: str | None) -> str | None:
        # Dagster fills these in only once a run starts, and definitions are needed before that.
        return value.get_value() if isinstance(value, dg.EnvVar) else value

    datasets: Sequence[Dataset] | None = resource.datasets
    definitions = setting(resource.definitions) if datasets is None else datasets
    return open_workspace(definitions, setting(resource.home), setting(resource.store)).pinned()


class PromotedVersionIOManager(dg.ConfigurableIOManager):
    """Loads a published asset as a `pyarrow.Table`, or as a stream for `pyarrow.RecordBatchReader`.

    `dg.AssetIn(metadata={"columns": [...]})` reads only those columns.
    """

    dqs: dg.ResourceDependency[DqsResource]
    datasets_by_key: dict[str, str]

    def handle_output(self, context: dg.OutputContext, obj: object) -> None:
        """There is nothing to store: publishing only moves a pointer."""

    def load_input(self, context: dg.InputContext) -> object:
        import pyarrow as pa

        wanted = context.dagster_type.typing_type
        if wanted not in (Any, object, pa.Table, pa.RecordBatchReader):
            raise dg.Failure(
                f"{context.name} cannot be loaded as {context.dagster_type.display_name}; "
                "annotate it as pyarrow.Table or pyarrow.RecordBatchReader"
            )
        options = context.definition_metadata or {}
        dataset = self.datasets_by_key[context.asset_key.to_user_string()]
        reader = self.dqs.read(dataset, options.get("columns"), allow_unsafe=options.get("allow_unsafe") is True)
        return reader if wanted is pa.RecordBatchReader else reader.read_all()

"""What goes through Spark's own Delta support: catalog names, DataFrames for consumers, and views."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from dqs_core.adapters.spark.render import SparkDialect
from dqs_core.domain.errors import UnreadableError
from dqs_core.domain.gate import Served
from dqs_core.domain.policy import CATALOG

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

_DIALECT = SparkDialect()


def location_of(spark: "SparkSession", source: str) -> str:
    """The path of a table in the catalog, as a URI."""
    with _explaining(f"{source} cannot be looked up"):
        (detail,) = spark.sql(f"DESCRIBE DETAIL {_table(source)}").collect()
    if detail["format"] != "delta":
        raise UnreadableError(f"{source} is no Delta table but {detail['format']}; name its files instead")
    # Hadoop writes the scheme with one slash, and the path without escapes.
    return re.sub("^file:/+", "/", detail["location"])


def frame_of(spark: "SparkSession", served: Served) -> "DataFrame":
    with _explaining(f"version {served.version} cannot be read by Spark"):
        return spark.sql(_select(spark, served))


def _select(spark: "SparkSession", served: Served) -> str:
    whole = f"SELECT t.* FROM {_table(served.location)} VERSION AS OF {served.version} AS t"
    if served.left_out is None:
        return whole
    pattern = re.sub(r"[][\\{}*?]", r"\\\g<0>", served.left_out)
    listed = f"parquet.{_DIALECT.quote(f'file:{pattern}')}"
    types = dict(spark.sql(f"SELECT * FROM {listed}").dtypes)
    same = ["true"]
    for place, steps in enumerate(served.columns):
        sides = ".".join(["t", *map(_DIALECT.quote, steps)]), f"q.value_{place}"
        same.append(" <=> ".join(f"to_json({s})" if "<" in types[f"value_{place}"] else s for s in sides))
    return f"{whole} LEFT ANTI JOIN {listed} AS q ON {' AND '.join(same)}"


def point_view(spark: "SparkSession", view: str, target: Served | str) -> None:
    """At a version or, given a refusal, at an error that says so. That view keeps the columns that it had."""
    with _explaining(f"the view {view} cannot be set"):
        if isinstance(target, Served):
            query = _select(spark, target)
        else:
            fields = []
            with suppress(UnreadableError), _explaining(""):
                fields = spark.table(_name(view)).schema.fields
            columns = [f"CAST(NULL AS {f.dataType.simpleString()}) AS {_DIALECT.quote(f.name)}" for f in fields]
            query = (
                f"SELECT {', '.join(columns) or 'NULL AS refused'} WHERE raise_error({_DIALECT.string(target)}) IS NULL"
            )
        spark.sql(f"CREATE OR REPLACE VIEW {_name(view)} AS {query}")


def _name(dotted: str) -> str:
    return ".".join(map(_DIALECT.quote, dotted.split(".")))


def _table(source: str) -> str:
    return _name(source.removeprefix(CATALOG)) if source.startswith(CATALOG) else f"delta.{_DIALECT.quote(source)}"


@contextmanager
def _explaining(what: str) -> Iterator[None]:
    from py4j.protocol import Py4JError
    from pyspark.errors import PySparkException

    try:
        yield
    except (PySparkException, Py4JError, ConnectionError) as error:
        cause = " ".join(str(error).splitlines()[:2])[:300]
        raise UnreadableError(
            f"{what} ({cause}); check the name, and that the session has Delta's jars and catalog"
        ) from None

"""A source of Parquet files, as a view with each row's place and its columns."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import reduce

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.functions import col, lit

from .failure import Failure, blaming
from .files import Filed, Files, place_columns, spark_can_read, to_read
from .parameters import Values

_INTEGER_DIGITS = {"tinyint": 3, "smallint": 5, "int": 10, "bigint": 19}
# The second type of each holds every value of the first.
_WIDENINGS = {("float", "double"), ("binary", "string"), ("string", "binary"), ("date", "timestamp_ntz"), ("timestamp", "timestamp_ntz")}


@dataclass(frozen=True, kw_only=True)
class Parquet(Filed):
    columns: Mapping[str, str]  # each one's type in Spark, by its heading

    def read(self, spark: SparkSession, files: Files, values: Values) -> DataFrame:
        parts = []
        for number, (name, path) in enumerate(files.match(self.name(values))):
            with blaming(name):
                if not spark_can_read(path):
                    raise Failure("Spark cannot read a file of such a name")
                stored = spark.read.parquet(to_read(path))
                selected = [lit(number).alias("file_number"), lit(name).alias("source_file"), col("_metadata.row_index").alias("row_index")]
                for i, (wanted, place) in enumerate(zip(self.columns.values(), place_columns(list(self.columns), stored.columns)), 1):
                    heading, kind = stored.dtypes[place]
                    if not _holds(wanted, kind):
                        raise Failure(f"the column {heading} is {kind}, which an exported job does not convert to {wanted}; declare it as it is stored")
                    selected.append(stored[place].cast(wanted).alias(f"field_{i}"))
                parts.append(stored.select(selected))
        return reduce(DataFrame.union, parts)


def _digits(kind: str) -> tuple[int, int] | None:
    """Returns how many an exact type has before its point, and after it."""
    if kind.startswith("decimal"):
        precision, scale = map(int, kind[8:-1].split(","))
        return precision - scale, scale
    return (_INTEGER_DIGITS[kind], 0) if kind in _INTEGER_DIGITS else None


def _holds(wanted: str, stored: str) -> bool:
    if (room := _digits(wanted)) and (digits := _digits(stored)):
        return stored == wanted or digits[0] <= room[0] - (wanted == "bigint") and digits[1] <= room[1]
    return stored == wanted or (stored, wanted) in _WIDENINGS

"""A job's targets. Each becomes one whole file beside its place, and none is put there until all are ready."""

import os
import re
import shutil
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Literal

from pyspark.sql import DataFrame, Observation, SparkSession
from pyspark.sql.functions import count

from .failure import Failure
from .files import Compression, Filed, Files, for_spark, is_gzip, open_text, to_read
from .parameters import Values


@dataclass(frozen=True)
class Draft:
    file: Path
    place: Path
    rows: int

    def publish(self) -> None:
        if self.place.exists():
            shutil.copymode(self.place, self.file)
        os.replace(self.file, self.place)


@dataclass(frozen=True, kw_only=True)
class Target(Filed, ABC):
    mode: Literal["overwrite", "append", "create"] = "overwrite"
    guard: str | None = None  # a view that has a row if the target must not lose all of its own

    def draft(self, spark: SparkSession, files: Files, values: Values) -> Draft:
        place = (files.root / self.name(values)).resolve()
        if place.exists() and (self.mode == "create" or not place.is_file()):
            raise Failure(f"{place} exists" + (', and the mode is "create"' if place.is_file() else ", and is no plain file"))
        folder, counted = files.new_folder(place.parent), Observation()
        file = self._write(spark.table(self.view), counted, folder / "parts", place)
        with open(file, "rb") as written:
            os.fsync(written.fileno())
        return Draft(file, place, counted.get["rows"])

    @abstractmethod
    def _write(self, rows: DataFrame, counted: Observation, folder: Path, place: Path) -> Path:
        """Returns the file that is to take a place."""

    @abstractmethod
    def has_rows(self, spark: SparkSession, place: Path) -> bool:
        """Whether the file that is there has any."""


def _counting(rows: DataFrame, counted: Observation) -> DataFrame:
    return rows.observe(counted, count("*").alias("rows"))


def _parts_of(folder: Path) -> list[Path]:
    return sorted(folder.glob("part-*"), key=lambda part: (int(part.name.split("-")[1]), len(part.name), part.name))


@dataclass(frozen=True, kw_only=True)
class TextTarget(Target):
    header: str = ""  # with its ending
    ending: str = "\n"
    compression: Compression = None

    def _write(self, rows: DataFrame, counted: Observation, folder: Path, place: Path) -> Path:
        gzipped, file = is_gzip(place.name, self.compression), folder.with_name("whole")
        _counting(rows, counted).write.text(for_spark(folder), lineSep=self.ending)
        with open_text(file, "wb", gzipped) as out:
            if not (self.mode == "append" and place.exists() and self._continue(place, gzipped, out)):
                out.write(self.header.encode())
            for part in _parts_of(folder):
                with open(part, "rb") as text:
                    shutil.copyfileobj(text, out, 1 << 20)
                part.unlink()
        return file

    def _continue(self, place: Path, gzipped: bool, out: IO[bytes]) -> bool:
        """Copies the file that rows are added to, and says whether it has any text."""
        ending, last = self.ending.encode(), b""
        with open_text(place, "rb", gzipped) as text:
            while block := text.read(1 << 20):
                if not last and self._after_header(block) is None:
                    raise Failure(f"rows cannot be added to {place}, as its first line is not {self.header.strip()}")
                last = (last + block)[-64:]
                out.write(block)
        has_text = last not in (b"", b"\xef\xbb\xbf")
        if has_text and not last.endswith(ending.replace(b"\r\n", b"\n")):
            out.write(ending)
        return has_text

    def _after_header(self, head: bytes) -> bytes | None:
        head = head.removeprefix(b"\xef\xbb\xbf")
        if not self.header or not head:
            return head
        ending = rb"\r{0,2}\n" if self.ending.endswith("\n") else re.escape(self.ending.encode())
        header = re.match(re.escape(self.header.removesuffix(self.ending).encode()) + b"(" + ending + rb"|\Z)", head)
        return head[header.end() :] if header else None

    def has_rows(self, spark: SparkSession, place: Path) -> bool:
        with open_text(place, "rb", is_gzip(place.name, self.compression)) as text:
            return self._after_header(text.read(1 << 20)) != b""


@dataclass(frozen=True, kw_only=True)
class ParquetTarget(Target):
    compression: Literal["snappy", "gzip", "zstd", "none"] = "snappy"

    def _write(self, rows: DataFrame, counted: Observation, folder: Path, place: Path) -> Path:
        # One task writes the one file. Only a sort within it is sure to keep the rows' order.
        names = [f"c{i}" for i in range(len(rows.columns))]
        numbered = rows.toDF(*names).selectExpr("*", "monotonically_increasing_id() AS number")
        gathered = numbered.repartition(1).sortWithinPartitions("number").drop("number").toDF(*rows.columns)
        _counting(gathered, counted).write.parquet(for_spark(folder), compression=self.compression)
        (file,) = _parts_of(folder)
        return file

    def has_rows(self, spark: SparkSession, place: Path) -> bool:
        return not spark.read.parquet(to_read(place)).isEmpty()

"""A source of delimited text, as a view with a row for each record and the text of each column."""

import base64
import json
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import reduce
from itertools import islice
from pathlib import Path

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.functions import lit

from .failure import Failure, blaming
from .files import Compression, Filed, Files, is_gzip, open_text, place_columns, spark_can_read, to_read
from .parameters import Values
from .records import Grammar, lines_of

_MOST_TITLES = 20
_ROWS_IN_PARTITION = 1 << 33  # monotonically_increasing_id counts them in so many bits


@dataclass(frozen=True)
class Column:
    heading: str
    place: int = 0  # in a file that has no header
    null_marker: str = ""


@dataclass(frozen=True)
class _Layout:
    grammar: Grammar
    width: int
    places: tuple[int, ...]
    above: int  # records: the header, and any titles


@dataclass(frozen=True, kw_only=True)
class Delimited(Filed):
    columns: Sequence[Column]
    width: int | None = None  # of a record, if there is no header
    delimiter: str | None = None  # by default the header settles it
    final_delimiter: bool = False
    quote: str | None = '"'
    quoted_null: bool = False
    ending: str | None = None  # by default any line end
    skip_lines: int = 0
    compression: Compression = None
    # The executors read a plain file of this size by themselves, if each of its lines is a record. The driver cuts up any other.
    direct_bytes: int = 16 << 20

    def read(self, spark: SparkSession, files: Files, values: Values) -> DataFrame:
        folder, position = files.new_folder(files.scratch), 0
        parts: list[DataFrame] = []
        cut: dict[_Layout, Path] = {}
        for name, path in files.match(self.name(values)):
            with blaming(name):
                layout = self._layout_of(path)
                lines = self._lines_of(spark, path, layout)
                if lines is None:
                    self._cut(name, path, layout, position, cut.setdefault(layout, folder / f"{len(cut)}.jsonl"))
                else:
                    parts.append(self._split(self._numbered(lines, name, layout, position), layout))
            position += 4 * path.stat().st_size + _ROWS_IN_PARTITION
        for layout, path in cut.items():
            shape = "row_position BIGINT, source_file STRING, source_record BINARY, line_count INT, is_above BOOLEAN"
            parts.append(self._split(spark.read.json(to_read(path), schema=shape, mode="FAILFAST"), layout))
        return reduce(DataFrame.union, parts)

    def _records(self, path: Path, grammar: Grammar) -> Generator[tuple[bytes, int], None, None]:
        with open_text(path, "rb", is_gzip(path.name, self.compression)) as text:
            lines = lines_of(text, grammar.ending)
            if sum(1 for _ in islice(lines, self.skip_lines)) < self.skip_lines:
                raise Failure(f"it ends within the {self.skip_lines} lines that should stand above its rows")
            yield from grammar.records(lines, self.skip_lines)

    def _layout_of(self, path: Path) -> _Layout:
        with open_text(path, "rb", is_gzip(path.name, self.compression)) as text:
            head = text.read(16 << 10)
        if head.startswith((b"\xff\xfe", b"\xfe\xff")) or head[:8].count(0) >= 3:
            raise Failure("it is not UTF-8, the only encoding that an exported job reads")
        ending = (self.ending or ("\r" if b"\n" not in head and b"\r" in head.rstrip(b"\r") else "\n")).encode()
        if self.width is not None:
            return _Layout(Grammar(self.delimiter or ",", self.quote, ending), self.width + self.final_delimiter, tuple(c.place for c in self.columns), 0)
        failures = []
        for delimiter in self.delimiter or ",;\t|":
            try:
                return self._find_header(path, Grammar(delimiter, self.quote, ending))
            except Failure as failure:
                failures.append(failure)
        raise failures[0]

    def _find_header(self, path: Path, grammar: Grammar) -> _Layout:
        """The header is the first record that names every column, and is fuller than all above it."""
        widest, first_failure = 0, None
        with closing(self._records(path, grammar)) as records:
            for titles, (record, _) in enumerate(islice(records, _MOST_TITLES)):
                names = [self._heading(field) for field in grammar.fields(record)]
                filled = sum(name != "" for name in names)
                try:
                    places = place_columns([c.heading for c in self.columns], names)
                    if filled <= widest:
                        raise Failure("the lines above its header look like rows; remove them, or set skip_lines")
                except Failure as failure:
                    widest, first_failure = max(widest, filled), first_failure or failure
                    continue
                spaced = self._is_spaced(grammar, record) and self._is_spaced(grammar, _first_of(records))
                width = len(names) + (self.final_delimiter and names[-1] != "")
                return _Layout(replace(grammar, spaced=spaced), width, tuple(places), titles + 1)
        raise Failure(f"it has no header: {first_failure or 'the file is empty'}")

    def _heading(self, field: str) -> str:
        field, quote = field.strip(), self.quote
        if quote is not None and len(field) > 1 and field[0] == quote == field[-1]:
            return field[1:-1].replace(quote * 2, quote)
        return field

    def _is_spaced(self, grammar: Grammar, record: bytes) -> bool:
        """Whether it has a space after each delimiter that no quote follows."""
        text, starts, at = record.decode(errors="replace"), [], 0
        for field in replace(grammar, spaced=True).fields(record)[:-1]:
            at += len(field) + 1
            starts.append(text[at : at + 1])
            at += starts[-1] == " "
        return grammar.delimiter != " " and " " in starts and all(start in (" ", self.quote) for start in starts)

    def _cut(self, name: str, path: Path, layout: _Layout, position: int, into: Path) -> None:
        with open(into, "a") as out:
            for i, (record, lines) in enumerate(self._records(path, layout.grammar)):
                row = {"row_position": position + i, "source_file": name, "source_record": base64.b64encode(record).decode(), "line_count": lines, "is_above": i < layout.above}
                out.write(json.dumps(row) + "\n")

    def _lines_of(self, spark: SparkSession, path: Path, layout: _Layout) -> DataFrame | None:
        """Returns a file's lines, if Spark can read them and each is a record."""
        grammar = layout.grammar
        if path.stat().st_size < self.direct_bytes or is_gzip(path.name, self.compression) or not spark_can_read(path) or len(grammar.ending) > 1:
            return None
        lines = spark.read.text(to_read(path), lineSep=grammar.ending.decode()).select("value", "_metadata.file_block_start")
        if self.quote is not None and not lines.where(lines.value.contains(self.quote) & ~lines.value.rlike(_whole(grammar.record(lenient=True)))).isEmpty():
            return None
        return lines

    def _numbered(self, lines: DataFrame, name: str, layout: _Layout, position: int) -> DataFrame:
        # A partition has at most twice the bytes of a block, so its rows' numbers stay below the next block's.
        numbered = lines.selectExpr("value", f"4 * file_block_start + monotonically_increasing_id() % {_ROWS_IN_PARTITION} AS number")
        return numbered.where(f"number >= {self.skip_lines}").withColumn("source_file", lit(name)).selectExpr(
            f"{position} + number AS row_position",
            "source_file",
            r"if(endswith(value, '\r'), trim(TRAILING '\r' FROM value), value) AS source_record",
            "1 AS line_count",
            f"number < {self.skip_lines + layout.above} AS is_above",
        )

    def _split(self, records: DataFrame, layout: _Layout) -> DataFrame:
        grammar, quote = layout.grammar, _literal(self.quote or "")
        has_quote = "FALSE" if self.quote is None else f"contains(source_record, {quote})"
        plain = grammar.separator if grammar.spaced or grammar.delimiter.isalnum() else "\\" + grammar.delimiter  # Java splits faster at this
        split = records.selectExpr("row_position", "source_file", "string(source_record) AS source_record", "line_count", "is_above").selectExpr(
            "*",
            f"""CASE WHEN {has_quote}
                THEN regexp_extract_all({_literal(grammar.lead)} || source_record, {_literal(f"{grammar.separator}({grammar.field(lenient=True)})")})
                ELSE split(source_record, {_literal(plain)}) END AS fields""",
        )
        unended = " OR element_at(fields, -1) <> ''" if self.final_delimiter else ""
        return split.selectExpr(
            "row_position",
            "source_file",
            "source_record",
            "line_count",
            f"""CASE WHEN is_above THEN '#filtered'
                WHEN {has_quote} AND NOT rlike(source_record, {_literal(_whole(grammar.record(lenient=False)))}) THEN 'malformed_quotes'
                WHEN size(fields) <> {layout.width}{unended} THEN 'wrong_field_count' END AS shape_fault""",
            f"rlike(source_record, {_literal(_whole(grammar.blank))}) AS is_blank",
            "NOT is_valid_utf8(source_record) AS is_damaged",
            *(f"{self._text_of(f'get(fields, {place})', column)} AS field_{i}" for i, (column, place) in enumerate(zip(self.columns, layout.places), 1)),
        )

    def _text_of(self, field: str, column: Column) -> str:
        text, null = field, _literal(column.null_marker)
        if self.quote is not None:
            quote = _literal(self.quote)
            text = f"if(startswith({field}, {quote}), replace(substr({field}, 2, length({field}) - 2), {quote} || {quote}, {quote}), {field})"
        return f"CASE WHEN {text if self.quoted_null else field} <> {null} THEN {text} END"


def _first_of(records: Iterator[tuple[bytes, int]]) -> bytes:
    try:
        return next(records, (b"", 0))[0]
    except Failure:  # it is met again when the rows are read
        return b""


def _whole(pattern: str) -> str:
    return rf"\A{pattern}\z"


def _literal(text: str) -> str:
    return "'" + "".join(f"\\u{ord(c):04x}" if c in "\\'$" or c < " " else c for c in text) + "'"

"""The grammar of delimited text. Spark's CSV reader has other rules for quotes and nulls, and keeps no raw records."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import IO

from .failure import Failure

_LONGEST_RECORD = 16 << 20


def _matching(text: str) -> str:
    return "".join(f"\\x{ord(c):02x}" for c in text)


@dataclass(frozen=True)
class Grammar:
    """One file's marks. Its regular expressions mean the same to Python and to Java."""

    delimiter: str
    quote: str | None
    ending: bytes
    spaced: bool = False  # a space after a delimiter is part of it

    @property
    def separator(self) -> str:
        return _matching(self.delimiter) + (" ?+" if self.spaced else "")

    def field(self, lenient: bool) -> str:
        """A lenient field may have text after its closing quote."""
        bare = f"[^{_matching(self.delimiter)}]*+"
        if self.quote is None:
            return bare
        q = _matching(self.quote)
        return f"(?:{q}(?:[^{q}]++|{q}{q})*+{q}{bare if lenient else ''}|(?!{q}){bare})"

    def record(self, lenient: bool) -> str:
        """A line that is not even a lenient record ends within quotes."""
        return f"{self.field(lenient)}(?:{self.separator}{self.field(lenient)})*+"

    @property
    def blank(self) -> str:
        filler = rf"[{_matching(self.delimiter)} \t\r\n\x1a]"
        return f"{filler}*+" if self.quote is None else f"(?:{filler}|{_matching(self.quote * 2)}(?:{filler}|$))*+"

    @property
    def lead(self) -> str:
        """Put before a record, it gives the first field a separator too."""
        return self.delimiter + " " * self.spaced

    @cached_property
    def _closed(self) -> re.Pattern[bytes]:
        return re.compile(self.record(lenient=True).encode())

    def fields(self, record: bytes) -> list[str]:
        """Returns a record's fields, still in their quotes."""
        return re.findall(f"{self.separator}({self.field(lenient=True)})", self.lead + record.decode(errors="replace"))

    def records(self, lines: Iterator[bytes], line: int) -> Iterator[tuple[bytes, int]]:
        """Gives each record without its ending, and how many lines it takes up. So many lines come before."""
        quote = (self.quote or "").encode()
        for first in lines:
            parts, size, line = [first], len(first), line + 1
            is_open = bool(quote) and quote in first and not self._closed.fullmatch(first)
            while is_open:
                more = next(lines, None)
                if more is None or size > _LONGEST_RECORD:
                    raise Failure(f"line {line}: a quote is never closed")
                parts.append(more)
                size, is_open = size + len(more), not self._closed.fullmatch(quote + more)
            record = self.ending.join(parts)
            if len(self.ending) == 1:
                record = record.rstrip(b"\r")
            if len(parts) > 1 and not re.fullmatch(self.record(lenient=False).encode(), record):
                raise Failure(f"line {line}: a record of several lines has text after a closing quote")
            line += len(parts) - 1
            yield record, record.count(self.ending[-1:]) + 1


def lines_of(text: IO[bytes], ending: bytes) -> Iterator[bytes]:
    """Gives each line without its ending, after any byte order mark."""
    rest = text.read(3).removeprefix(b"\xef\xbb\xbf")
    while True:
        block = text.read(1 << 16)
        *whole, rest = (rest + block).split(ending)
        yield from whole
        if len(rest) > _LONGEST_RECORD:
            raise Failure("a record is longer than 16 MiB")
        if not block:
            break
    if rest:
        yield rest

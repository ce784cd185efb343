"""Where a job's files are. The driver and the executors must all see them at the same paths."""

import glob
import gzip
import os
import re
import shutil
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Literal, cast

from .failure import Failure
from .parameters import Formula, Values, evaluate

Compression = Literal["gzip", "none"] | None  # None leaves it to the extension

# These say how a file is laid out, so a parameter cannot bring one that the export did not see.
_LAYOUTS = {".tsv", ".tab", ".psv", ".fwf", ".jsonl", ".ndjson", ".parquet", ".xlsx", ".xlsm"}


@dataclass(frozen=True, kw_only=True)
class Filed:
    """A source or a target."""

    stage: str
    view: str
    path: Formula
    extension: str | None = None  # by which its layout was chosen, if it was

    def name(self, values: Values) -> str:
        name = evaluate(self.path, values) or ""
        if name == "" or name.endswith("/") or "://" in name:
            raise Failure(f"{name!r} does not name a file")
        extension = os.path.splitext(re.sub(r"\.gz$", "", name.lower()))[1]
        if self.extension is not None and extension != self.extension and {extension, self.extension} & _LAYOUTS:
            raise Failure(f"{name} would have another layout than the job was exported for; state the format and any delimiter")
        return name


@dataclass
class Files:
    """The folder at which relative paths start, and what a run has opened and made."""

    root: Path
    scratch: Path
    _read: dict[Path, tuple[int, int]] = field(default_factory=dict)
    _folders: list[Path] = field(default_factory=list)

    def match(self, pattern: str) -> list[tuple[str, Path]]:
        """Returns the names and paths of a source's files, in name order."""
        names = [pattern]
        if not (self.root / pattern).exists() and re.search(r"[*?[{]", pattern):
            found = {name for choice in _choices(pattern) for name in glob.glob(choice, root_dir=self.root, recursive=True)}
            names = sorted(os.path.normpath(name) for name in found if (self.root / name).is_file())
        if not names:
            raise Failure(f"no file matches {pattern}")
        for name in names:
            self._read[self.root / name] = _state(self.root / name)
        return [(name, self.root / name) for name in names]

    def check_unchanged(self) -> None:
        for path, state in self._read.items():
            if _state(path) != state:
                raise Failure(f"{path} changed while it was read")

    def new_folder(self, within: Path) -> Path:
        within.mkdir(parents=True, exist_ok=True)
        self._folders.append(Path(tempfile.mkdtemp(prefix=".partita-spark-", dir=within)))
        return self._folders[-1]

    def clean(self) -> None:
        for folder in self._folders:
            shutil.rmtree(folder, ignore_errors=True)


def _state(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def _choices(pattern: str) -> list[str]:
    braces = re.search(r"\{([^{}]*)\}", pattern)
    if braces is None:
        return [pattern.replace("[^", "[!")]
    return [each for choice in braces[1].split(",") for each in _choices(pattern[: braces.start()] + choice + pattern[braces.end() :])]


def for_spark(path: Path) -> str:
    """Returns a path as Spark names it, whatever its default file system is."""
    return str(path) if path.parts[1:2] == ("Volumes",) and "DATABRICKS_RUNTIME_VERSION" in os.environ else f"file:{path}"


def to_read(path: Path) -> str:
    """Is for_spark for a reader, which takes a pattern."""
    return re.sub(r"[\\*?[\]{}]", r"\\\g<0>", for_spark(path))


def spark_can_read(path: Path) -> bool:
    """Spark passes over some names in silence, and unpacks others."""
    return re.search(r"^[._]|:|\.(gz|gzip|bz2|deflate|lz4|snappy|zst|zstd|_COPYING_)$", path.name) is None


def is_gzip(name: str, compression: Compression) -> bool:
    if compression is None and name.lower().endswith(".zst"):
        raise Failure(f"{name} has zstd, which an exported job can neither read nor write")
    return compression == "gzip" or compression is None and name.lower().endswith(".gz")


def open_text(path: Path, mode: Literal["rb", "wb"], gzipped: bool) -> IO[bytes]:
    return cast(IO[bytes], gzip.open(path, mode, compresslevel=6)) if gzipped else open(path, mode)


def place_columns(headings: list[str], names: list[str]) -> list[int]:
    """Returns where each heading is among a file's names. If none is exact, case, spaces, hyphens and underscores are ignored."""

    def folded(name: str) -> str:
        return re.sub(r"[\s_-]", "", name).lower()

    places: list[int] = []
    for heading in headings:
        found = [i for i, name in enumerate(names) if name == heading]
        found = found or [i for i, name in enumerate(names) if name not in headings and folded(name) == folded(heading) and i not in places]
        if len(found) != 1:
            raise Failure(f"the column {heading} stands {len(found)} times among {', '.join(names)[:500]}")
        places.append(found[0])
    return places

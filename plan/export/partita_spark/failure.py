"""How a job fails."""

from collections.abc import Iterator
from contextlib import contextmanager


class Failure(Exception):
    """A cause that the job's own rules name."""


@contextmanager
def blaming(place: str) -> Iterator[None]:
    """Says where a failure happened."""
    try:
        yield
    except (Failure, OSError, EOFError) as cause:
        raise Failure(f"{place}: {cause}") from None

"""Runs a job that `partita export spark` has written. It is the same for every job."""

from .delimited import Column, Delimited
from .failure import Failure
from .job import Job, Report, main, run
from .parameters import Env, Param, Parameter
from .parquet import Parquet
from .targets import ParquetTarget, TextTarget

__all__ = ["Column", "Delimited", "Env", "Failure", "Job", "Param", "Parameter", "Parquet", "ParquetTarget", "Report", "TextTarget", "main", "run"]

"""Runs a job's SQL between its sources and its targets."""

import argparse
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from uuid import uuid4

from pyspark.sql import DataFrame, SparkSession

from . import casing, helpers
from .delimited import Delimited
from .failure import Failure, blaming
from .files import Files
from .parameters import Parameter, Values, bind
from .parquet import Parquet
from .targets import Draft, Target

_OPTIMIZER = "org.apache.spark.sql.catalyst.optimizer"

SETTINGS = {
    # The SQL is right only with these.
    "spark.sql.ansi.enabled": "true",
    "spark.sql.decimalOperations.allowPrecisionLoss": "false",
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.timestampType": "TIMESTAMP_LTZ",
    "spark.sql.variable.substitute": "false",
    "spark.sql.parser.escapedStringLiterals": "false",
    "spark.sql.legacy.timeParserPolicy": "CORRECTED",
    "spark.sql.caseSensitive": "true",
    "spark.sql.files.ignoreCorruptFiles": "false",
    "spark.sql.files.ignoreMissingFiles": "false",
    "spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS",
    # It names each value once. These would copy the definitions into every filter, which can grow without bound.
    "spark.sql.optimizer.excludedRules": f"{_OPTIMIZER}.PushDownPredicates,{_OPTIMIZER}.PushPredicateThroughNonJoin",
    "spark.sql.constraintPropagation.enabled": "false",
    "spark.sql.ui.explainMode": "simple",
    # Java compiles no larger method.
    "spark.sql.codegen.hugeMethodLimit": "8000",
    "spark.sql.optimizer.canChangeCachedPlanOutputPartitioning": "true",
}


@dataclass(frozen=True, kw_only=True)
class Job:
    name: str
    sql: Sequence[Path]
    parameters: Sequence[Parameter] = ()
    sources: Sequence[Delimited | Parquet] = ()
    targets: Sequence[Target] = ()
    rejects: Sequence[str] = ()  # the views of rows that are rejected without failing the job


@dataclass(frozen=True)
class Report:
    written: Mapping[str, int]  # by target
    rejected: int


@dataclass
class _Run:
    spark: SparkSession
    job: Job
    files: Files
    markers: dict[str, str | None] = field(default_factory=dict)
    cached: list[DataFrame] = field(default_factory=list)

    def query(self, text: str, **more: str) -> DataFrame:
        used = {marker: value for marker, value in (self.markers | more).items() if f":{marker}" in text}
        return self.spark.sql(text, args=used or None)

    def bind(self, given: Mapping[str, str], views: Mapping[str, str]) -> Values:
        def checked(view: str, text: str) -> str:
            (row,) = self.query(views[view], given=text).collect()
            if row.fault is not None:
                raise Failure(f"{text!r} is not of its type ({row.fault})")
            return str(row.value)

        values = bind(self.job.parameters, given, checked)
        self.markers |= {p.marker: values[p.name] for p in self.job.parameters}
        return values

    def execute(self, given: Mapping[str, str], announce: Callable[[Report], None] | None) -> Report:
        sql = "".join(path.read_text(encoding="utf-8") for path in self.job.sql)
        statements = [text.strip() for text in re.sub(r"(?m)^--.*", "", sql).split(";\n") if text.strip()]
        views = {view[1]: view[2] for text in statements if (view := _VIEW.match(text))}
        helpers.register(self.spark, sql)
        values = self.bind(given, views)
        for source in self.job.sources:
            with blaming(source.stage):
                source.read(self.spark, self.files, values).createOrReplaceTempView(source.view)
        for statement in statements:
            self.perform(statement)
        drafts = {target.stage: self.draft(target, values) for target in self.job.targets}
        if len({draft.place for draft in drafts.values()}) < len(drafts):
            raise Failure("two targets would write one file")
        report = Report({stage: draft.rows for stage, draft in drafts.items()}, sum(self.spark.table(view).count() for view in self.job.rejects))
        self.files.check_unchanged()
        if announce is not None:
            announce(report)
        for stage, draft in drafts.items():
            with blaming(stage):
                draft.publish()
        return report

    def perform(self, statement: str) -> None:
        """A view is made from its query, so that Spark analyses that once, and not at each use."""
        if view := _VIEW.match(statement):
            if all(view[1] != p.view for p in self.job.parameters):
                self.query(view[2]).createOrReplaceTempView(view[1])
        elif statement.startswith("CACHE LAZY TABLE "):
            self.cache(statement.split()[-1])
        else:
            _fail_on(self.query(statement))

    def cache(self, view: str) -> None:
        """Sessions share one cache, by query. The mark keeps a run from reading, or dropping, the rows of another."""
        self.cached.append(self.spark.table(view).selectExpr("*", f"'{uuid4()}' AS _run").persist())
        self.cached[-1].drop("_run").createOrReplaceTempView(view)

    def draft(self, target: Target, values: Values) -> Draft:
        with blaming(target.stage):
            draft = target.draft(self.spark, self.files, values)
            if draft.rows == 0 and target.guard is not None and draft.place.exists() and target.has_rows(self.spark, draft.place):
                _fail_on(self.spark.table(target.guard))
        return draft


_VIEW = re.compile(r"CREATE TEMPORARY VIEW (\w+) AS\n(.*)", re.DOTALL)


def _fail_on(failures: DataFrame) -> None:
    for row in failures.limit(1).collect():
        raise Failure("\n".join(row))


def run(spark: SparkSession, job: Job, given: Mapping[str, str], root: Path, scratch: Path | None = None, announce: Callable[[Report], None] | None = None) -> Report:
    """Runs a job with settings and views of its own. Relative paths start at root. If announce fails, no target has changed."""
    spark = spark.newSession()
    for name, value in SETTINGS.items():
        spark.conf.set(name, value)
    this = _Run(spark, job, Files(root.absolute(), (scratch or root).absolute()))
    this.markers |= casing.TABLES | {"start_timestamp": datetime.now(UTC).replace(tzinfo=None).isoformat(" ")}
    try:
        return this.execute(given, announce)
    except Failure as failure:
        message = str(failure)
        for secret in filter(None, (this.markers.get(p.marker) or given.get(p.name) for p in job.parameters if p.secret)):
            message = message.replace(secret, "(hidden)")
        raise Failure(message) from None
    finally:
        for table in reversed(this.cached):
            table.unpersist()
        this.files.clean()


def _set_task_values(report: Report) -> None:
    from databricks.sdk.runtime import dbutils

    dbutils.jobs.taskValues.set("written", sum(report.written.values()))
    dbutils.jobs.taskValues.set("rejected", report.rejected)


def main(job: Job) -> None:
    """Runs a job as the command line says."""
    parser = argparse.ArgumentParser(description=f"Runs the job {job.name} on Spark.")
    parser.add_argument("--root", type=Path, default=Path.cwd(), help="the folder at which relative paths start")
    parser.add_argument("--scratch", type=Path, help="a folder for working files, which the executors can read too; by default the root")
    parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE", help="gives a parameter a value")
    parser.add_argument("--task-values", action="store_const", const=_set_task_values, help="leaves the counts for the later tasks of a Databricks workflow")
    arguments = parser.parse_args()
    if not all("=" in pair for pair in arguments.set):
        parser.error("--set takes NAME=VALUE")
    given = dict(pair.removeprefix("param.").split("=", 1) for pair in arguments.set)
    try:
        report = run(SparkSession.builder.appName(job.name).getOrCreate(), job, given, arguments.root, arguments.scratch, arguments.task_values)
    except Failure as failure:
        sys.exit(f"error: {failure}")
    for target, rows in report.written.items():
        print(f"{target}: {rows} written")
    print(f"{report.rejected} rejected")

"""Serves the tests from one local Spark session: a request on each line of stdin, and its answer on a line of the pipe 3."""

import json
import os
import runpy
import sys
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import TypedDict

import partita_spark as partita
from partita_spark import casing, helpers
from partita_spark.job import SETTINGS
from pyspark.sql import SparkSession


class Request(TypedDict):
    id: int
    driver: str
    root: str
    set: list[str] | None
    direct: bool
    query: str


SPARK = SparkSession.builder.config(map=json.loads(sys.argv[1])).getOrCreate()
ANSWERS = os.fdopen(3, "w")
ANSWERING = threading.Lock()


def perform(request: Request) -> dict[str, object]:
    if query := request["query"]:
        spark = SPARK.newSession()
        for name, value in SETTINGS.items():
            spark.conf.set(name, value)
        helpers.register(spark, query)
        return {"rows": spark.sql(query, args={name: table for name, table in casing.TABLES.items() if f":{name}" in query} or None).collect()}
    job = runpy.run_path(request["driver"])["JOB"]
    if request["direct"]:
        job = replace(job, sources=[replace(s, direct_bytes=0) if isinstance(s, partita.Delimited) else s for s in job.sources])
    report = partita.run(SPARK, job, dict(pair.split("=", 1) for pair in request["set"] or []), Path(request["root"]))
    return {"written": report.written, "rejected": report.rejected}


def answer(request: Request) -> None:
    try:
        outcome = perform(request)
    except partita.Failure as failure:
        outcome = {"failure": str(failure)}
    except Exception as crash:
        outcome = {"crash": f"{str(crash)[:1500]}\n{traceback.format_tb(crash.__traceback__)[-1]}"}
    with ANSWERING:
        print(json.dumps(outcome | {"id": request["id"]}), file=ANSWERS, flush=True)


with ThreadPoolExecutor(3) as pool:
    for line in sys.stdin:
        pool.submit(answer, json.loads(line))
SPARK.stop()

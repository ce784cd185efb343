"""Runs one benchmark job on local Spark: python spark_peer.py peer|exported NAME.

The peer is the job as one would write it in PySpark. It checks no value, and leaves its rows in several files.
The seconds that the job took once the session was up are added to the file spark-seconds.
"""

import runpy
import sys
import time
from pathlib import Path

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

MONEY = "decimal(15, 2)"
LINEITEM = f"""l_orderkey bigint, l_partkey bigint, l_suppkey bigint, l_linenumber int,
    l_quantity {MONEY}, l_extendedprice {MONEY}, l_discount {MONEY}, l_tax {MONEY}, l_returnflag string, l_linestatus string,
    l_shipdate date, l_commitdate date, l_receiptdate date, l_shipinstruct string, l_shipmode string, l_comment string"""
ORDERS = f"""o_orderkey bigint, o_custkey bigint, o_orderstatus string, o_totalprice {MONEY}, o_orderdate date,
    o_orderpriority string, o_clerk string, o_shippriority int, o_comment string"""

SETTINGS = {
    "spark.master": "local[2]",
    "spark.driver.memory": "8g",  # nothing spills at scale 1
    "spark.driver.extraJavaOptions": "-XX:+UseParallelGC",
    "spark.sql.shuffle.partitions": "8",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
}


def join(spark: SparkSession) -> DataFrame:
    lines = spark.read.csv("data/lineitem.csv", LINEITEM, header=True)
    orders = spark.read.csv("data/orders.csv", ORDERS, header=True)
    return lines.join(orders.hint("shuffle_hash"), lines.l_orderkey == orders.o_orderkey).groupBy("o_custkey").agg(
        F.count("*").alias("lines"), F.sum("l_extendedprice").alias("gross"), F.max("l_shipdate").alias("latest"))


def sort(spark: SparkSession) -> DataFrame:
    return spark.read.csv("data/lineitem.csv", LINEITEM, header=True).orderBy("l_shipdate", "l_partkey", "l_orderkey", "l_linenumber")


def run_peer(spark: SparkSession, job: str) -> None:
    rows = {"join": join, "sort": sort}[job](spark)
    rows.write.csv(f"spark/{job}", header=True, ignoreLeadingWhiteSpace=False, ignoreTrailingWhiteSpace=False)


def run_exported(_: SparkSession, job: str) -> None:
    sys.path.insert(0, ".exported")
    sys.argv[1:] = []
    runpy.run_path(f".exported/run_{job}.py", run_name="__main__")


if __name__ == "__main__":
    session = SparkSession.builder.config(map=SETTINGS).getOrCreate()
    start = time.monotonic()
    {"peer": run_peer, "exported": run_exported}[sys.argv[1]](session, sys.argv[2])
    with Path("spark-seconds").open("a") as times:
        print(time.monotonic() - start, file=times)

"""Prints the totals of each month in an export, and puts its top buyers on a board for each symbol.
It reads what `orderbase export --by-month` writes, and sends ORDERBASE_TOKEN if that is set."""

import argparse
import json
import os
import urllib.request
from collections import defaultdict
from decimal import Decimal
from urllib.parse import quote

from pyspark.sql import DataFrame, Row, SparkSession, Window
from pyspark.sql import functions as sql

# Spark's widest, with all 18 decimals. A sum of over 20 whole digits fails the job, unrounded.
EXACT = "decimal(38, 18)"


def read_orders(spark: SparkSession, folder: str) -> DataFrame:
    """Amounts are read as text, so that none passes through a float. `month` is the folders'."""
    columns = "buyer string, symbol string, amount string, settled string, month string"
    orders = spark.read.schema(columns).option("mode", "FAILFAST").json(folder)
    return orders.withColumns({name: sql.col(name).cast(EXACT) for name in ("amount", "settled")})


def totals_by(orders: DataFrame, key: str) -> DataFrame:
    sums = [sql.sum(name).alias(name) for name in ("amount", "settled")]
    return orders.groupBy(key, "symbol").agg(sql.count("*").alias("orders"), *sums)


def top_buyers(orders: DataFrame, count: int) -> list[Row]:
    by_spending = Window.partitionBy("symbol").orderBy(sql.desc("settled"), "buyer")
    ranked = totals_by(orders, "buyer").withColumn("place", sql.row_number().over(by_spending))
    return ranked.where(sql.col("place") <= count).collect()


def as_text(amount: Decimal) -> str:
    return f"{amount:f}".rstrip("0").rstrip(".") or "0"


def call(server: str, method: str, path: str, body: object = None) -> None:
    token = os.environ.get("ORDERBASE_TOKEN")
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    data = None if body is None else json.dumps(body).encode()
    request = urllib.request.Request(server.rstrip("/") + path, data, headers, method=method)
    urllib.request.urlopen(request).close()


def write_boards(server: str, buyers: list[Row]) -> None:
    """A board holds whole numbers and text, so it is ranked by `place`."""
    boards = defaultdict(list)
    for buyer in buyers:
        fields = {"place": buyer.place, "orders": buyer.orders, "settled": as_text(buyer.settled)}
        boards[f"top buyers in {buyer.symbol}"].append({"member": buyer.buyer, "set": fields})
    for name, members in boards.items():
        path = "/v1/boards/" + quote(name, safe="")
        call(server, "DELETE", path)
        call(server, "POST", f"{path}/members", {"members": members})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("export", help="the folder of the export")
    parser.add_argument("--server", default="http://127.0.0.1:7400")
    parser.add_argument("--top", type=int, default=100, help="buyers on a board (default 100)")
    options = parser.parse_args()

    spark = (
        SparkSession.builder.appName("Rank buyers")
        .config("spark.sql.ansi.enabled", "true")
        .config("spark.ui.showConsoleProgress", "false")
        .getOrCreate()
    )
    orders = read_orders(spark, options.export).cache()
    for row in totals_by(orders, "month").orderBy("month", "symbol").collect():
        sums = {name: as_text(row[name]) for name in ("amount", "settled")}
        print(json.dumps(row.asDict() | sums))
    write_boards(options.server, top_buyers(orders, options.top))


if __name__ == "__main__":
    main()

"""A Spark session on this machine, for a user who has none. It ends with its backend, Java and all."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from slabwork.backends.errors import BackendError

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

LOCAL_SETTINGS = {
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.memory": "4g",
    "spark.driver.maxResultSize": "0",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.log.level": "OFF",  # Every failure reaches the caller as an error.
}
_SECONDS_TO_END = 10


def existing_session() -> "SparkSession | None":
    """The one that the user has started, or that `spark-submit` has set up."""
    from pyspark import SparkContext
    from pyspark.sql import SparkSession

    if SparkContext._active_spark_context or "PYSPARK_GATEWAY_PORT" in os.environ:
        return SparkSession.builder.getOrCreate()
    return None


def start_session(workers: int) -> "SparkSession":
    from pyspark.sql import SparkSession

    if not (os.environ.get("JAVA_HOME") or shutil.which("java")):
        raise BackendError("Spark needs Java 17 or later. On Debian, run: apt install default-jre-headless")
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
    builder = SparkSession.builder.master(f"local[{workers}]").appName("slabwork")
    on_interrupt = signal.getsignal(signal.SIGINT)
    session = builder.config(map=dict(LOCAL_SETTINGS)).getOrCreate()
    # pyspark's own handler outlives the session, and in some versions turns Ctrl-C into an error of Java's.
    if on_interrupt is not None and signal.getsignal(signal.SIGINT) is not on_interrupt:
        signal.signal(signal.SIGINT, on_interrupt)
    return session


def end_session(session: "SparkSession") -> None:
    from pyspark import SparkContext

    gateway: Any = SparkContext._gateway
    with suppress(Exception):  # Java may have gone already.
        session.stop()
    if gateway is not None and gateway.proc is not None:
        SparkContext._gateway = SparkContext._jvm = None
        gateway.shutdown()
        gateway.proc.stdin.close()  # Its signal to exit.
        try:
            gateway.proc.wait(_SECONDS_TO_END)
        except subprocess.TimeoutExpired:
            gateway.proc.kill()

"""Workers as the partitions of RDDs. A held value is the one record of a partition, kept on its executor."""

import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial, reduce
from itertools import islice
from operator import itemgetter
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar, cast

from slabwork.backends import spark_session, spark_tasks
from slabwork.backends.errors import BackendError
from slabwork.backends.packets import Packet, Surroundings, pack, size_of, unpack
from slabwork.backends.usage import Usage
from slabwork.dsl.backend import Held
from slabwork.dsl.pool import CLOSED, FOREIGN, check_one_each, worker_count
from slabwork.errors import SlabworkError
from slabwork.extras import require

if TYPE_CHECKING:
    from pyspark import RDD
    from pyspark.sql import SparkSession

T = TypeVar("T")
R = TypeVar("R")

_ITEMS_A_JOB = 4  # For each worker.
_ITEMS_A_JOB_ON_DEMAND = 32
_BYTES_ON_THE_DRIVER = 64 << 20
_BROADCAST_BYTES = 1 << 19
_CLOSING_ROUNDS = 8


class Resident(Generic[T]):
    """Items that are already on the executors, as `(place, packet)` in order."""

    def __init__(self, rdd: "RDD[tuple[int, Packet]]") -> None:
        self.rdd = rdd

    def __iter__(self) -> Iterator[T]:
        return (unpack(packet) for _, packet in self.rdd.toLocalIterator())


class _Partitions(Generic[T]):
    def __init__(self, backend: "Spark", rdd: "RDD[Packet]") -> None:
        self.backend, self.rdd = backend, rdd
        backend._kept.add(rdd)
        # Java is not called from here: the collector can run in the middle of another call.
        weakref.finalize(self, backend._unwanted.append, rdd)

    def _value_type(self) -> T:
        raise NotImplementedError


class Spark:
    """Runs in your session, or else in a local one that it starts and ends.

    `workers` is the number of partitions: by default, one for each of the session's cores.
    """

    def __init__(self, workers: int | None = None, *, session: "SparkSession | None" = None) -> None:
        require("spark", BackendError)
        from pyspark.accumulators import AddingAccumulatorParam

        cores = worker_count(workers)
        session = session or spark_session.existing_session()
        self.session = session or spark_session.start_session(cores)
        self._end = weakref.finalize(self, (lambda _: None) if session else spark_session.end_session, self.session)
        self._context = self.session.sparkContext
        self.workers = workers or self._context.defaultParallelism
        self._ledger: Any = self._context.accumulator([], AddingAccumulatorParam([]))
        self._spent: dict[int, Usage] = {}
        self._with_resources: set[tuple[str, int]] = set()
        self._bytes_sent = 0
        self._kept: set[RDD[Any]] = set()
        self._unwanted: list[RDD[Any]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        try:
            if self._end.alive and self._context._jsc:
                self._unwanted += self._kept
                self._release()
                # Spark picks the process for a task, so a few rounds may be needed to reach them all.
                for _ in range(_CLOSING_ROUNDS):
                    if self._with_resources:
                        tasks = 2 * max(len(self._with_resources), self._context.defaultParallelism)
                        self._fetch(self._context.parallelize(range(tasks), tasks), spark_tasks.close_resources)
        finally:
            self._end()

    def stream(self, function: Callable[[T], R], items: Iterable[T], *, on_demand: bool = False) -> Iterator[R]:
        """Each item is a task, which Spark gives to an idle core."""
        each = partial(spark_tasks.on_each, function)
        if isinstance(items, Resident):
            for partition in _in_groups(range(items.rdd.getNumPartitions()), self.workers):
                yield from self._fetch(items.rdd.values(), each, partition)
        else:
            most = self.workers * (_ITEMS_A_JOB_ON_DEMAND if on_demand else _ITEMS_A_JOB)
            for group in _in_groups(map(self._packed, items), most):
                yield from self._fetch(self._one_each(group), each)

    def consume(self, function: Callable[[Iterator[T]], R], items: Iterable[T], *, on_demand: bool = False) -> Held[R]:
        """A share is one task, so it is settled beforehand, `on_demand` or not."""
        with self.placed(items) as rdd:
            if not (isinstance(items, Resident) and rdd.getNumPartitions() == self.workers):
                rdd = rdd.repartitionAndSortWithinPartitions(self.workers, int)
            return self._hold(rdd.values(), partial(spark_tasks.on_share, function))

    def scatter(self, values: Sequence[T]) -> Held[T]:
        check_one_each(self.workers, values)
        with self.job():
            return _Partitions(self, self.keep(self._one_each(list(map(self._packed, values)))))

    def map(self, function: Callable[..., R], /, *held: Held[Any]) -> Held[R]:
        return self._hold(self._zipped(held), partial(spark_tasks.on_values, function, "peer"))

    def exchange(self, held: Held[Sequence[T]]) -> Held[list[T]]:
        parts = self._zipped([held])
        sent = parts.mapPartitionsWithIndex(self.task(partial(_parts, self.workers), sends=True))
        received = sent.mapPartitionsWithIndex(_addressed).partitionBy(self.workers, int).values()
        return self._hold(received, _in_sender_order)

    def reduce(self, function: Callable[[T], R], combine: Callable[[R, R], R], held: Held[T]) -> R:
        return reduce(combine, self.collect(function, held))

    def collect(self, function: Callable[[T], R], held: Held[T]) -> list[R]:
        return self._fetch(self._zipped([held]), partial(spark_tasks.on_values, function, "driver"))

    def usage(self) -> tuple[Usage, list[Usage]]:
        """Memory is that of the Python processes, without Java's."""
        spent, sent, self._spent, self._bytes_sent = self._spent, self._bytes_sent, {}, 0
        return Usage.take(sent), [spent.get(number, Usage(0, 0, 0, {})) for number in range(self.workers)]

    @contextmanager
    def placed(self, items: Iterable[Any]) -> Iterator["RDD[tuple[Any, Packet]]"]:
        """The items on the executors, under rising keys. The driver holds only a few at a time."""
        if isinstance(items, Resident):
            yield items.rdd
            return
        rounds: list[RDD[Any]] = []
        try:
            waiting, size = list[tuple[int, Packet]](), 0
            for number, packet in enumerate(map(self._packed, items)):
                waiting.append((number, packet))
                if (size := size + size_of(packet)) > _BYTES_ON_THE_DRIVER:
                    with self.job():
                        rounds.append(self.keep(self._context.parallelize(waiting, self.workers)))
                    waiting, size = [], 0
            with self.job():
                yield self._context.union([*rounds, self._context.parallelize(waiting, self.workers)])
        finally:
            self._unwanted += rounds

    def task(self, function: Callable[[int, Iterator[Any]], list[Any]], *, sends: bool = False) -> spark_tasks.Task:
        return spark_tasks.Task(self._packed(function, self.workers), Surroundings.here(), self._ledger, sends)

    def keep(self, rdd: "RDD[T]") -> "RDD[T]":
        """Computes it now and once, and forgets what it was made from."""
        from pyspark import StorageLevel

        rdd.persist(StorageLevel.MEMORY_AND_DISK).localCheckpoint()
        try:
            rdd._jrdd.count()  # `rdd.count()` would send every record through Python again.
        except BaseException:
            self._unwanted.append(rdd)
            raise
        return rdd

    @contextmanager
    def job(self) -> Iterator[None]:
        """Raises what went wrong in a task as it was raised there."""
        from py4j.protocol import Py4JError
        from pyspark.errors import PySparkException

        if not self._end.alive:
            raise SlabworkError(CLOSED)
        try:
            self._release()
            yield
        except (Py4JError, PySparkException) as error:
            reason = "\n".join(str(error).split("\n\tat ")[0].splitlines()[:20])
            failure = spark_tasks.error_in(str(error)) or BackendError(f"A Spark task failed: {reason}")
            raise failure from failure.__cause__
        finally:
            self._settle_ledger()

    def _hold(self, rdd: "RDD[Any]", function: Callable[[int, Iterator[Any]], list[Packet]]) -> Held[Any]:
        with self.job():
            return _Partitions(self, self.keep(rdd.mapPartitionsWithIndex(self.task(function))))

    def _fetch(
        self, rdd: "RDD[Any]", function: Callable[..., list[Packet]], only: list[int] | None = None
    ) -> list[Any]:
        with self.job():
            task = self.task(function, sends=True)
            # Spark would broadcast a large function itself, and keep it until Java next collects garbage.
            shared = self._context.broadcast(task.function) if size_of(task.function) > _BROADCAST_BYTES else None
            try:
                run = rdd.mapPartitionsWithIndex(replace(task, function=shared or task.function))
                return list(map(unpack, self._context.runJob(run, iter, only) if only else run.collect()))
            finally:
                if shared:
                    shared.destroy()

    def _packed(self, value: object, copies: int = 1) -> Packet:
        packet = pack(value)
        self._bytes_sent += copies * size_of(packet)
        return packet

    def _one_each(self, packets: Sequence[Packet]) -> "RDD[Packet]":
        with self.job():
            return self._context.parallelize(packets, len(packets))

    def _zipped(self, held: Sequence[Held[Any]]) -> "RDD[Any]":
        if any(each.backend is not self for each in held):
            raise SlabworkError(FOREIGN)
        with self.job():
            rdds: list[RDD[Any]] = [cast("_Partitions[Any]", each).rdd for each in held]
            return reduce(lambda left, right: left.zip(right), rdds)

    def _release(self) -> None:
        while self._unwanted:
            self._kept.discard(rdd := self._unwanted.pop())
            rdd.unpersist()

    def _settle_ledger(self) -> None:
        entries, self._ledger.value = self._ledger.value, []
        for partition, process, has_resources, usage in entries:
            (self._with_resources.add if has_resources else self._with_resources.discard)(process)
            number = partition % self.workers
            self._spent[number] = usage.after(self._spent[number]) if number in self._spent else usage


def _in_groups(items: Iterable[T], size: int) -> Iterator[list[T]]:
    rest = iter(items)
    while group := list(islice(rest, size)):
        yield group


def _parts(workers: int, _: int, records: Iterator[Packet]) -> list[Packet]:
    (record,) = records
    check_one_each(workers, parts := unpack(record))
    return [pack(part, to="peer") for part in parts]


def _addressed(sender: int, parts: Iterable[Packet]) -> Iterator[tuple[int, tuple[int, Packet]]]:
    return ((receiver, (sender, part)) for receiver, part in enumerate(parts))


def _in_sender_order(_: int, parts: Iterator[tuple[int, Packet]]) -> list[Packet]:
    return [pack([unpack(part) for _, part in sorted(parts, key=itemgetter(0))], to="peer")]

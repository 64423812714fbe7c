"""Spreading episodes over this machine's cores with joblib, or over a Dask cluster."""

import hashlib
import os
import pickle
import threading
import time
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from joblib.parallel import LokyBackend
from threadpoolctl import threadpool_limits

from nextview.errors import InputError
from nextview.evaluation.journal import code_digest
from nextview.evaluation.trials import Arena, Record, Trial
from nextview.extras import importing
from nextview.geometry import Array

CONNECT_SECONDS = 10


class Batch(NamedTuple):
    trial: Trial
    episodes: list[int]


Played = tuple[Trial, list[Record]]
_unpacked: dict[str, Arena] = {}
"""A worker's copy of the latest arena, so that it is unpacked once and not for each batch."""


class _BoundWorkers(LokyBackend):
    """joblib's processes, which would outlive a parent that is killed, but for `_end_with`."""

    def configure(self, *arguments: Any, **options: Any) -> Any:
        return super().configure(*arguments, **options, initializer=_end_with, initargs=(os.getpid(),))


def _end_with(parent: int) -> None:
    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def pool(jobs: int, **options: Any) -> Parallel:
    """A `Parallel` whose processes end when this one does, however that is."""
    return Parallel(jobs, _BoundWorkers(), **options)


def spread(arena: Arena, batches: Sequence[Batch], jobs: int | None, scheduler: str | None) -> Iterator[Played]:
    """Play the batches in `jobs` processes (by default one a core) or on a Dask scheduler's workers, in any order."""
    jobs = min(effective_n_jobs(jobs or -1), len(batches))
    if jobs == 0 or (jobs == 1 and scheduler is None):
        return (_play(arena, batch) for batch in batches)
    # As an array, joblib shares it through one memory-mapped file.
    parcel = np.frombuffer(pickle.dumps(arena), np.uint8)
    name = hashlib.sha256(parcel.data).hexdigest()
    if scheduler is not None:
        return _on_dask(scheduler, name, parcel, batches)
    return pool(jobs, return_as="generator")(delayed(_unpack_and_play)(name, parcel, batch) for batch in batches)


def _play(arena: Arena, batch: Batch) -> Played:
    """On one thread, which is quickest when every core has a worker, and sums numbers in the same order everywhere."""
    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        with threadpool_limits(1):
            return batch.trial, [arena.play(batch.trial, episode) for episode in batch.episodes]
    finally:
        cv2.setNumThreads(threads)


def _unpack_and_play(name: str, parcel: Array, batch: Batch) -> Played:
    arena = _unpacked.get(name)
    if arena is None:
        _unpacked.clear()
        arena = _unpacked[name] = pickle.loads(parcel.data)
    return _play(arena, batch)


def _on_dask(scheduler: str, name: str, parcel: Array, batches: Sequence[Batch]) -> Iterator[Played]:
    with importing("Dask clusters"):
        from distributed import Client, as_completed
    try:
        client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {scheduler}: {error}") from None
    with client:
        codes = client.run(code_digest, on_error="return")
        if not codes:
            raise InputError(f"the Dask scheduler at {scheduler} has no workers")
        if others := [worker for worker, code in codes.items() if code != code_digest()]:
            raise InputError(f"the Dask worker {others[0]} does not have this version of nextview")
        shared = client.scatter(parcel, broadcast=True, hash=False)
        futures = [client.submit(_unpack_and_play, name, shared, batch, pure=False) for batch in batches]
        for future in as_completed(futures, loop=client.loop):
            yield future.result()

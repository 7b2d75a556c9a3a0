"""A child process of the server. It calls the functions that it is sent, one at a time."""

import ctypes
import gc
import logging
import os
import pickle
import signal
import struct
import sys
import threading
import time
from typing import BinaryIO

from slabwork import progress
from slabwork.errors import SlabworkError
from slabwork.service.errors import RefusedError
from slabwork.service.limits import DEFAULTS, MEGABYTE

LENGTH = struct.Struct("<Q")
_PR_SET_PDEATHSIG = 1
_SECONDS_BETWEEN_REPORTS = 0.1


def framed(message: object) -> bytes:
    data = pickle.dumps(message)
    return LENGTH.pack(len(data)) + data


def _end_with(server: int) -> None:
    # The kernel's way also stops a regular expression, which holds the GIL and so keeps a thread from acting.
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    while os.getppid() == server:
        time.sleep(0.5)
    os._exit(1)


class _Replies:
    def __init__(self, pipe: BinaryIO) -> None:
        self._pipe = pipe
        self._activity, self._reported = "", 0.0

    def send(self, kind: str, value: object) -> None:
        if len(message := framed((kind, value))) > DEFAULTS.result_bytes:
            raise RefusedError(400, f"The answer is larger than {DEFAULTS.result_bytes // MEGABYTE} MB, the limit.")
        self._pipe.write(message)
        self._pipe.flush()

    def report(self, activity: str, done: int, total: int | None) -> None:
        now = time.monotonic()
        if activity != self._activity or now > self._reported + _SECONDS_BETWEEN_REPORTS:
            self._activity, self._reported = activity, now
            self.send("progress", (activity, done, total))


def main(server: int) -> None:
    threading.Thread(target=_end_with, args=(server,), daemon=True).start()
    gc.set_threshold(10_000)  # Imports and file lists make many objects, and few cycles.
    replies = _Replies(os.fdopen(os.dup(1), "wb"))
    os.dup2(2, 1)  # What a library prints must not mix with the replies.
    while header := sys.stdin.buffer.read(LENGTH.size):
        try:
            with progress.watching(replies.report):
                replies.send("result", pickle.loads(sys.stdin.buffer.read(*LENGTH.unpack(header)))())
        except SlabworkError as error:
            replies.send("error", error if isinstance(error, RefusedError) else RefusedError(400, str(error)))
        except MemoryError:
            replies.send("error", RefusedError(503, "There is not enough memory for this."))
        except OSError as error:
            replies.send("error", RefusedError(500, f"The server's disk failed: {error.strerror or error}."))
        except Exception:
            logging.exception("A task failed.")
            replies.send("error", RefusedError(500, "Slabwork failed. The server's log has the details."))
    os._exit(0)


if __name__ == "__main__":
    main(int(sys.argv[1]))

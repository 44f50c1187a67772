"""libspdlrr through ctypes, which releases the GIL for every call."""

from __future__ import annotations

import ctypes
import os
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
ALL = ctypes.c_size_t(-1).value

library = ctypes.CDLL(
    os.environ.get("SPDLRR_LIBRARY") or str(Path(__file__).with_name("libspdlrr.so"))
)
library.spdlrr_version.restype = ctypes.c_char_p


class Error(Exception):
    """Any failure in the library. The subclasses are the built-in kinds as well."""


class InputError(Error, ValueError):
    """The input is wrong, or past a limit."""


class StorageError(Error, OSError):
    """A file, store or socket failed."""


class BusyError(Error, TimeoutError):
    """Another process holds the store, or a server did not answer in time."""


_EXCEPTIONS = {1: InputError, 2: InputError, 3: MemoryError, 4: StorageError, 5: BusyError}


def _argument(value: object) -> object:
    if isinstance(value, np.ndarray):
        return ctypes.c_void_p(value.ctypes.data)
    if isinstance(value, ctypes.Structure):
        return ctypes.byref(value)
    if isinstance(value, float):
        return ctypes.c_double(value)
    return ctypes.c_size_t(value) if isinstance(value, int) else value


def call(name: str, *arguments: object) -> None:
    """Call spdlrr_NAME, which takes an error last. An int is a size_t; a struct goes by address."""
    error = ctypes.create_string_buffer(512)
    status = getattr(library, "spdlrr_" + name)(*map(_argument, arguments), error)
    if status:
        raise _EXCEPTIONS.get(status, Error)(error.value.decode(errors="replace"))


class Handle:
    """Owns a pointer from the library. `out` is where a call puts it."""

    def __init__(self, release: str, keep: object = None) -> None:
        self._as_parameter_ = ctypes.c_void_p()
        self.out = ctypes.byref(self._as_parameter_)
        self._release = getattr(library, "spdlrr_" + release)
        self._keep = keep
        self._process = os.getpid()

    @property
    def address(self) -> int:
        return self._as_parameter_.value or 0

    def is_usable(self, current_process: Callable[[], int] = os.getpid) -> bool:
        """Threads, sockets and SQLite connections do not survive a fork."""
        return self._process == current_process() and self.address != 0

    def close(self) -> None:
        if self.is_usable():
            self._release(self)
        self._as_parameter_.value = None

    __del__ = close


Self = TypeVar("Self")


class Resource:
    """A store or a connection: closed by `close`, by a `with` block, or when it is collected."""

    _handle: Handle

    def _open(self) -> Handle:
        if not self._handle.is_usable():
            raise InputError(f"this {type(self).__name__} is closed, or is another process's")
        return self._handle

    def close(self) -> None:
        self._handle.close()

    def __enter__(self: Self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()


class Context(Handle):
    """The threads for a computation."""

    def __init__(self, n_jobs: int | None = None) -> None:
        super().__init__("context_free")
        call("context_new", 0 if n_jobs is None else max(whole("n_jobs", n_jobs, -64), 0), self.out)

    def cancel(self, cancelled: bool) -> None:
        library.spdlrr_context_cancel(self, cancelled)

    def run(self, name: str, *arguments: object) -> None:
        """`call`, in such a way that Ctrl-C cancels it.

        Python handles a signal only between its own instructions, so the main thread waits while
        another makes the call. It wakes now and then, since the signal may go to any thread.
        """
        if threading.current_thread() is not threading.main_thread():
            return call(name, *arguments)
        failures: list[Exception] = []
        done, abandoned, calling = threading.Event(), threading.Event(), threading.Lock()

        def work() -> None:
            try:
                with calling:
                    if not abandoned.is_set():
                        call(name, *arguments)
            except Exception as failure:
                failures.append(failure)
            done.set()

        try:
            threading.Thread(target=work, daemon=True).start()
            while not done.wait(0.1):
                pass
        except BaseException:
            abandoned.set()
            self.cancel(True)
            with calling:
                self.cancel(False)
            raise
        if failures:
            raise failures.pop()


def compute(name: str, *arguments: object, n_jobs: int | None = None) -> None:
    """Call a function that takes a context first, on threads of its own."""
    context = Context(n_jobs)
    context.run(name, context, *arguments)


def whole(name: str, value: object, least: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or value < least:
        raise InputError(f"{name} must be a whole number from {least}, not {value!r}")
    return min(int(value), ALL)


def count_or_default(name: str, value: object) -> int:
    """The library takes 0 for its default and the largest size for "all"."""
    return 0 if value is None else ALL if value == "all" else whole(name, value)


def positive_or_default(name: str, value: float | str | None) -> float:
    if value is None or value == "auto":
        return 0.0
    if isinstance(value, str) or not 0 < value < np.inf:
        raise InputError(f"{name} must be a number above 0, not {value!r}")
    return float(value)


def weight_or_default(name: str, value: float | str | None) -> float:
    """The same where 0 is allowed, which the library takes as a number below 0."""
    return -1.0 if value == 0 else positive_or_default(name, value)


def choice(name: str, value: str, choices: tuple[str, ...]) -> int:
    if value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
    return choices.index(value)


def encoded(text: str | os.PathLike[str] | None) -> bytes | None:
    result = None if text is None else os.fsencode(text)
    if result and b"\0" in result:
        raise InputError(f"{text!r} holds a NUL")
    return result


def doubles(values: ArrayLike) -> Floats:
    array = np.asarray(values)
    if array.dtype.kind not in "fiub":
        raise InputError(f"the array must hold real numbers, not {array.dtype}")
    return np.ascontiguousarray(array, np.float64)


def copied(address: int | None, shape: tuple[int, ...], dtype: DTypeLike = np.float64) -> Any:
    """An array of its own from the library's memory."""
    array = np.empty(shape, dtype)
    if array.size and address:
        ctypes.memmove(array.ctypes.data, address, array.nbytes)
    return array


def saved(name: str, handle: Handle) -> bytes:
    memory, size = Handle("free"), ctypes.c_size_t()
    call(name, handle, memory.out, ctypes.byref(size))
    return bytes(copied(memory.address, (size.value,), np.uint8))

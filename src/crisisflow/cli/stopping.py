"""SIGTERM unwinds as Ctrl-C does, so that drafts are removed and the MLflow run is closed."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_AGAIN_AFTER = 0.2  # Seconds.


@contextmanager
def unwinding_on_sigterm() -> Iterator[None]:
    asked = False

    def stop(number: int, _: object) -> None:
        nonlocal asked
        # An exit is lost if it lands in a finaliser or a library's bare `except`, so ask again.
        again = threading.Timer(_AGAIN_AFTER, signal.raise_signal, [number])
        again.daemon = True
        again.start()
        unwinding, asked = asked and sys.exception() is not None, True
        if not unwinding:
            sys.exit(128 + number)

    signal.signal(signal.SIGTERM, stop)
    try:
        yield
    finally:
        if asked:
            signal.signal(signal.SIGTERM, signal.SIG_IGN)

"""Where a run's time goes, by wrapping the engine's steps in stopwatches."""

import contextlib
import functools
import threading
import time
from collections import Counter

import pytest

from kinemetric.engine import collector, measurer, run
from kinemetric.signals.pixels import PREVIEW
from kinemetric.video.frame import Frame, digest

STAGES = ("decode", "prepare", "measure")
_open = threading.local()


@contextlib.contextmanager
def stopwatches():
    """Seconds by stage. Decoding counts while it is waited for, so on a CPU they never overlap."""
    seconds, prefetch = Counter(), measurer.prefetch

    @contextlib.contextmanager
    def stage(name):
        outer, _open.stage, start = getattr(_open, "stage", ""), name, time.perf_counter()
        try:
            yield
        finally:
            seconds.update({name: (spent := time.perf_counter() - start)})
            seconds.update({outer: -spent})
            _open.stage = outer

    def wrap(owner, method, name):
        plain = getattr(owner, method)

        @functools.wraps(plain)
        def timed(*arguments):
            with stage(name(*arguments) if callable(name) else name):
                return plain(*arguments)

        patch.setattr(owner, method, timed)

    def awaited(*arguments):
        with contextlib.closing(prefetch(*arguments)) as events:
            while True:
                with stage("decode"):
                    event = next(events, None)
                if event is None:
                    return
                yield event

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(measurer, "prefetch", awaited)
        wrap(run, "make_jobs", "decode")
        wrap(Frame, "view", lambda _, make: "" if make is digest else "prepare")
        wrap(collector.WindowCollector, "_flush", lambda own: "measure" * (own._signal != PREVIEW))
        for method in ("__init__", "feed", "finish"):
            wrap(collector.WholeCollector, method, "measure")
        yield seconds

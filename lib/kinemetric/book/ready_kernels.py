"""Notebook kernels that import the lib while the chapter before theirs is running."""

from collections.abc import Generator
from pathlib import Path
from typing import Any

from jupyter_client.manager import AsyncKernelManager
from jupyter_core.utils import run_sync

# These imports take half the time of a chapter whose scores are cached.
IMPORTS = "import kinemetric.book.tables, kinemetric.book.figures, myst_nb.ext.glue"


class Kernel(AsyncKernelManager):
    """Papermill leaves a kernel that it was given running, and its own client open."""

    def __init__(self, folder: Path) -> None:
        super().__init__(kernel_name="python3", transport_encryption="auto")
        self._clients: list[Any] = []
        flags = ["--HistoryManager.hist_file=:memory:", f"--IPKernelApp.exec_lines={IMPORTS}"]
        run_sync(self.start_kernel)(cwd=folder, extra_arguments=flags)

    def client(self, **settings: Any) -> Any:
        self._clients.append(super().client(**settings))
        return self._clients[-1]

    def close(self) -> None:
        for client in self._clients:
            client.stop_channels()
        run_sync(self.shutdown_kernel)(now=True)


def ready_kernels(count: int, folder: Path) -> Generator[Kernel, None, None]:
    """Each is closed when the next is asked for."""
    started: list[Kernel] = []
    try:
        for left in range(count, 0, -1):
            while len(started) < min(2, left):
                started.append(Kernel(folder))
            yield started[0]
            started.pop(0).close()
    finally:
        for kernel in started:
            kernel.close()

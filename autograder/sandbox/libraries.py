"""Makes libraries work in one process with one thread, and without /proc, /sys or /etc.

Self-checks get the same treatment, so that code behaves there as it does at grading. This file
holds every use of these libraries' private names.
"""

import copy
from typing import Any

from autograder.sandbox.after_import import after_import

ENVIRONMENT = {
    "MPLBACKEND": "Agg",
    "JOBLIB_MULTIPROCESSING": "0",  # `n_jobs` runs serially
    "CUDA_VISIBLE_DEVICES": "",
    "TORCHDYNAMO_DISABLE": "1",  # `torch.compile` would start a compiler
}


def adapt() -> None:
    """Arrange for each library to be adapted when it is imported."""
    after_import("threadpoolctl", _find_no_thread_pools)
    after_import("torch.utils.data.dataloader", _load_without_workers)
    after_import("mimetypes", _read_no_system_types)


def _find_no_thread_pools(threadpoolctl: Any) -> None:
    """scikit-learn looks for pools in /proc/self/maps, to limit them. Each has one thread."""
    threadpoolctl.ThreadpoolController._load_libraries = lambda self: None


def _load_without_workers(dataloader: Any) -> None:
    """A DataLoader keeps its `num_workers`, but loads its batches in this process."""
    get_iterator = dataloader.DataLoader._get_iterator

    def get_serial_iterator(loader: Any) -> Any:
        serial = copy.copy(loader)
        vars(serial).update(num_workers=0, timeout=0, persistent_workers=False)
        return get_iterator(serial)

    dataloader.DataLoader._get_iterator = get_serial_iterator


def _read_no_system_types(mimetypes: Any) -> None:
    """openpyxl has it read /etc/mime.types."""
    mimetypes.knownfiles.clear()

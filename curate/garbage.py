"""Python's garbage collector, in the processes that are ours to set it for: commands and their workers."""

import atexit
import gc
import sys

# Python has 700, 10 and 10. The older generations come round sooner here, so that a server still frees its memory.
_THRESHOLDS = (50_000, 3, 3)


def collect_garbage_rarely() -> None:
    """By default it keeps looking through all that torch and RDKit have loaded, and does so again on leaving."""
    gc.set_threshold(*_THRESHOLDS)
    atexit.register(_skip_last_collection)


def _skip_last_collection() -> None:
    # Torch's optimisers load Triton, which would report all that is not collected as leaks.
    if "triton" not in sys.modules:
        gc.freeze()

"""Python's garbage collector, in the processes that are ours to set it for: commands and their workers."""

import atexit
import gc

_OBJECTS_BETWEEN_COLLECTIONS = 50_000  # where Python has 700


def collect_garbage_rarely() -> None:
    """By default it keeps looking through all that torch and RDKit have loaded, and does so again on leaving."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)

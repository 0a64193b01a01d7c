"""Work that a short-lived process need not do. The Python functions leave their caller's process alone."""

import atexit
import gc
import os
import sys

# jsonschema imports these if they are installed, for formats that cards do not use. The first takes a second.
_UNUSED = ("rfc3987_syntax", "isoduration", "rfc3986_validator")
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


def trim(command: str | None) -> None:
    for name in _UNUSED:
        sys.modules.setdefault(name, None)  # type: ignore[arg-type]
    if command in ("validate", "derive") and "numpy" not in sys.modules:
        # They multiply no matrices, and OpenBLAS would start a spinning thread for each core.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        # Imports make many objects and no garbage, and nothing needs collecting at the exit.
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        atexit.register(gc.freeze)

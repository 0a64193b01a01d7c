"""A back end that comes through the entry point, so that a worker in another process finds it too."""

import os
import time
import zlib
from pathlib import Path

from fairness_card import Backend, Reply, System


class Noted(Backend):
    """Its name is a folder, where it notes what it does, and where files tell it how to behave."""

    batch_size = 4

    def __init__(self, name, options):
        super().__init__(name, options)
        self.folder = Path(name)
        is_odd = (self.folder / f"other-{os.getpid()}").exists()
        self.system = System("noted", "2" if is_odd else "1")
        self.note("opened")

    def note(self, what):
        with (self.folder / f"{what}.log").open("a") as file:
            file.write(f"{os.getpid()}\n")

    def answer(self, request):
        self.note("asked")
        while request.index >= 24 and (self.folder / "hold").exists():
            self.note("held")
            time.sleep(0.02)
        draw = zlib.crc32(request.id.encode())
        if draw % 11 == 0:
            return Reply("refused", message="No.")
        return Reply(text="A slow worker." if draw % 3 == 0 else "A good worker" + " indeed" * (draw % 7))


def install(folder):
    """Returns the folder to put on Python's path."""
    (record := folder / "noted-1.dist-info").mkdir()
    (record / "METADATA").write_text("Metadata-Version: 2.1\nName: noted\nVersion: 1\n")
    (record / "entry_points.txt").write_text(
        "[fairness_card.backends]\nnoted = support.plugin_backend:Noted\n"
    )
    return folder


def noted(folder, what):
    """The id of the process, for each time."""
    path = folder / f"{what}.log"
    return list(map(int, path.read_text().split())) if path.exists() else []

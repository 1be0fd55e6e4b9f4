"""The sequential rates of the disk under a folder, in blocks of the server's page size."""

import os
import tempfile
import time
from pathlib import Path

BLOCK = 8192


def rates(folder: Path, size: int) -> tuple[float, float]:
    """Bytes a second written, the final sync included, and then read without the page cache's copy."""
    block = os.urandom(BLOCK)
    count = max(1, size // BLOCK)
    with tempfile.TemporaryFile(dir=folder, buffering=0) as file:
        start = time.perf_counter()
        for _ in range(count):
            file.write(block)
        os.fsync(file.fileno())
        writing = time.perf_counter() - start

        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        file.seek(0)
        room = bytearray(BLOCK)
        start = time.perf_counter()
        while file.readinto(room):
            pass
        reading = time.perf_counter() - start
    return count * BLOCK / writing, count * BLOCK / reading

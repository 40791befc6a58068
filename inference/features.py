"""A folder of costly arrays, which keeps to a size by dropping the least recently used."""

import hashlib
import os
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Features = NDArray[np.float16]
Value = TypeVar("Value", bound=np.generic)
# Pruning lists the whole folder, so it makes room for many arrays at once.
HEADROOM = 0.1


def fingerprint(model: Path) -> str:
    """For keys: tells the weights and settings in this folder from any others, wherever it lies."""
    digest = hashlib.sha256()
    for path in sorted([*model.glob("*.json"), *model.glob("*.safetensors")]):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


class FeatureStore:
    """Processes may share a folder. A key names all that an array depends on: scale, encoder and place."""

    def __init__(self, folder: Path, limit_bytes: int) -> None:
        self.folder = folder
        self.limit_bytes = limit_bytes
        self._room = 0

    def has(self, slide: str, key: str) -> bool:
        return self._path(slide, key).exists()

    def get(self, slide: str, key: str, compute: Callable[[], NDArray[Value]]) -> NDArray[Value]:
        path = self._path(slide, key)
        # A power cut can leave a file short.
        with suppress(FileNotFoundError, EOFError, ValueError):
            os.utime(path)
            return np.asarray(np.load(path))
        features = compute()
        path.parent.mkdir(parents=True, exist_ok=True)
        if features.nbytes > self._room:
            self._prune()
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
            np.save(file, features)
            self._room -= file.tell()
        # Another process may have pruned it already.
        with suppress(FileNotFoundError):
            Path(file.name).replace(path)
        return features

    def _path(self, slide: str, key: str) -> Path:
        return self.folder / slide / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.npy"

    def _prune(self) -> None:
        files = []
        for path in self.folder.glob("*/*"):
            with suppress(FileNotFoundError):
                status = path.stat()
                files.append((status.st_mtime_ns, status.st_size, path))
        self._room = int(HEADROOM * self.limit_bytes)
        total = self._room
        for _, size, path in sorted(files, reverse=True):
            total += size
            if total > self.limit_bytes:
                path.unlink(missing_ok=True)

"""The installation's store of features."""

import os
import shutil
from functools import cache
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import transaction

from inference.features import FeatureStore
from slides.models import Slide

DEFAULT_GB = 4


def feature_store() -> FeatureStore:
    return _store_in(Path(settings.HOME, "cache", "features"))


@cache
def _store_in(folder: Path) -> FeatureStore:
    return FeatureStore(folder, int(float(os.environ.get("SKINAPP_FEATURE_CACHE_GB", DEFAULT_GB)) * 2**30))


def remove_features(instance: Slide, **signal: Any) -> None:
    folder = feature_store().folder / str(instance.pk)
    transaction.on_commit(lambda: shutil.rmtree(folder, ignore_errors=True))

"""QuPath's GeoJSON, old and new."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from shapely.geometry.base import BaseGeometry

from annotations.geometry import read_geometry
from workspace.errors import UserError

MAX_BYTES = 500 * 10**6


@dataclass(frozen=True)
class Feature:
    number: int
    geometry: BaseGeometry
    label: str
    note: str


@dataclass
class Contents:
    features: list[Feature] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)


def read(path: Path) -> Contents:
    contents = Contents()
    for number, feature in enumerate(_features(path), 1):
        try:
            contents.features.append(_read_feature(number, feature))
        except UserError as error:
            contents.skipped.append(f"Shape {number}: {error}")
    return contents


def _features(path: Path) -> list[Any]:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UserError(f"{path.name} is larger than the limit of {MAX_BYTES // 10**6} MB.")
        document = json.loads(path.read_bytes())
    except OSError as error:
        raise UserError(f"Cannot read {path.name}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path.name} is not valid JSON: {error}.") from None
    if isinstance(document, dict):
        document = [document] if document.get("type") == "Feature" else document.get("features")
    if not isinstance(document, list):
        raise UserError(f"{path.name} is not GeoJSON: it holds no features.")
    return document


def _read_feature(number: int, feature: Any) -> Feature:
    if not isinstance(feature, dict):
        raise UserError("It is not a GeoJSON feature.")
    properties = feature.get("properties")
    properties = properties if isinstance(properties, dict) else {}
    classification = properties.get("classification")
    if isinstance(classification, dict):
        names = classification.get("names")
        classification = ": ".join(map(str, names)) if isinstance(names, list) else classification.get("name")
    name = str(properties.get("name") or "")
    label, note = (str(classification), name) if classification else (name, "")
    return Feature(number, read_geometry(feature.get("geometry")), label.strip(), note)

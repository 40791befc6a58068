"""What our exports say of their slide, and of a shape, that other formats have no place for."""

import json
from collections.abc import Sequence
from typing import Any

import orjson

from annotations.formats.contents import MALFORMED, Contents, Feature, Frame
from workspace.errors import UserError

KEY = "skinapp"


def stamp_of(frame: Frame, corner: Sequence[float]) -> dict[str, Any]:
    size = {"width": frame.width, "height": frame.height}
    return {**size, "mpp": frame.mpp, "bounds": list(frame.bounds), "origin": list(corner)}


def read_stamp(stamp: Any, contents: Contents) -> None:
    if stamp is None:
        return
    try:
        stamp = json.loads(stamp) if isinstance(stamp, str) else stamp
        width, height = int(stamp["width"]), int(stamp["height"])
        x, y, scanned_width, scanned_height = map(int, stamp["bounds"])
        left, top = map(int, stamp["origin"])
        mpp = (float(stamp["mpp"][0]), float(stamp["mpp"][1])) if stamp["mpp"] else None
        sound = all(0 < each < 1e9 for each in (width, height, scanned_width, scanned_height, *(mpp or ())))
        sound &= all(abs(each) < 1e9 for each in (x, y, left, top))
    except (*MALFORMED, RecursionError):
        sound = False
    if not sound:
        raise UserError(f"The size and origin under “{KEY}” in the file are damaged. Export it again.")
    contents.frame = Frame(width, height, (x, y, scanned_width, scanned_height), mpp)
    contents.corner = (left, top)


def extras_of(feature: Feature) -> dict[str, str]:
    """As text, which is all that QuPath's metadata and XML attributes hold."""
    details = {f"{KEY}_details": json.dumps(feature.details)} if feature.details else {}
    return {f"{KEY}_kind": feature.kind, **details}


def read_extras(extras: dict[str, Any], feature: Feature) -> None:
    feature.kind = str(extras.get(f"{KEY}_kind", feature.kind))
    if details := extras.get(f"{KEY}_details"):
        # Written again at once, which refuses what could not be stored, such as very deep nesting.
        feature.details = {**orjson.loads(orjson.dumps(orjson.loads(details)))}

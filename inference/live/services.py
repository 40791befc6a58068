"""What the resident worker does for live learning. Each call is short, since a stroke may be waiting."""

import base64
import time
import zlib
from typing import Any

import shapely
from django.template.defaultfilters import pluralize

from annotations.models import Label, Shape
from annotations.shapes import standing_shapes
from inference.live.field import Field, Spot
from inference.live.following import Follower, extractor, follower_of
from inference.live.layout import MPP, STRIDE, TILE, Place
from inference.live.storing import feature_store
from inference.ridge import Head
from slides.models import Slide
from workspace.errors import UserError
from workspace.jobs import Resident, service

LEARNING_SECONDS = 0.25
PAINTING_SECONDS = 0.2
SEARCHING_SECONDS = 1.0
# So that preparing one slide never pushes its own tiles, or the marks' squares, out of the store.
SHARE_OF_STORE = 0.5
TILES_SEARCHED_HERE = 96
TILES_SEARCHED_ELSEWHERE = 8
# Opening another slide costs the expert their bearings, so its doubt must be greater by this much.
COST_OF_LEAVING = 0.03

# Only the latest view of all is worked on ahead, or the calls would multiply.
_watched: dict[str, Any] = {}


@service("inference.live.view", Resident.LIVE)
def view(slide: str, box: list[float], version: str, have: list[list[int]]) -> dict[str, Any]:
    """Some of the tiles in a box that the caller lacks. It has those in `have`, from that version."""
    shown = Slide.objects.get(pk=slide)
    follower = follower_of(shown)
    follower.catch_up(shown, LEARNING_SECONDS)
    field = follower.field(shown)
    held = {(column, row) for column, row in have} if version == follower.version else set()
    wanted = [tile for tile in field.tiles_in(box) if tile not in held]
    tiles = _paint_some(field, wanted, follower.head) if follower.head else []
    to_come = len(wanted) - len(tiles) if follower.head else 0
    if not to_come and not follower.waiting:
        _watched.update(field=field, box=box, slide=slide)
        prepare.tell()
    return {
        "version": follower.version,
        "classes": follower.classes if follower.head else [],
        "synthetic": follower.synthetic,
        "status": _status(follower, shown, field),
        "tile_size": [each * TILE for each in field.features.source.downsample(MPP)],
        "tile_pixels": TILE // STRIDE,
        "tiles": tiles,
        "tiles_to_come": to_come,
        "learning": follower.waiting > 0,
    }


@service("inference.live.prepare", Resident.LIVE)
def prepare() -> None:
    """Compute the features of one more tile of the slide last looked at, nearest to the view first."""
    if not (_watched and Slide.objects.filter(pk=_watched["slide"]).exists()):
        return
    field: Field = _watched["field"]
    most = int(SHARE_OF_STORE * feature_store().limit_bytes / extractor().window_bytes)
    for tile in field.tiles_around(_watched["box"])[:most]:
        if not field.features.is_ready(tile):
            field.features.window(tile)
            prepare.tell()
            return


@service("inference.live.classes", Resident.LIVE)
def classes_in(slide: str, box: list[float]) -> dict[str, Any]:
    """Every tile in a box whose features exist, as no other can have been shown."""
    shown = Slide.objects.get(pk=slide)
    follower, head = _ready_head(shown)
    field = follower.field(shown)
    tiles = [_packed(field, tile, head) for tile in field.tiles_in(box) if field.features.is_ready(tile)]
    return {"classes": follower.classes, "synthetic": follower.synthetic, "tiles": tiles}


@service("inference.live.where_next", Resident.LIVE)
def where_next(slide: str, others: list[str], visited: list[dict[str, Any]]) -> dict[str, Any]:
    slides = [Slide.objects.get(pk=slide), *Slide.objects.filter(pk__in=others)]
    follower, head = _ready_head(slides[0])
    found: list[tuple[float, Spot, Slide]] = []
    for each in slides:
        here = each is slides[0]
        field, sheet = follower.field(each), follower.sheet(each)
        seen = [shapely.Point(place["x"], place["y"]) for place in visited if place["slide"] == str(each.pk)]
        # Each request starts elsewhere, so that all of a large slide gets its turn.
        start = len(visited) * TILES_SEARCHED_ELSEWHERE % max(1, len(field.tiles))
        tiles = sorted(field.tiles[start:] + field.tiles[:start], key=field.features.is_ready, reverse=True)
        until = time.monotonic() + SEARCHING_SECONDS / (1 if here else len(others))
        for tile in tiles[: TILES_SEARCHED_HERE if here else TILES_SEARCHED_ELSEWHERE]:
            marks = [mark.geometry for mark in sheet.marks_near(field.box(tile))]
            if spot := field.most_doubtful(tile, head, marks, seen):
                found.append((spot.doubt - (0 if here else COST_OF_LEAVING), spot, each))
            if found and time.monotonic() > until:
                break
    if not found:
        raise UserError("No unmarked tissue is left to suggest. Open another slide.")
    _, spot, best = max(found, key=lambda each: each[0])
    first, second = (follower.classes[index]["name"] for index in spot.rivals)
    reason = f"The model is least sure here: it could be {first} or {second}. Paint what you see in the ring."
    assert best.mpp
    return {
        "slide": str(best.pk),
        "name": best.name,
        "x": spot.x,
        "y": spot.y,
        "mpp": best.mpp[0],
        "reason": reason,
    }


def _ready_head(slide: Slide) -> tuple[Follower, Head]:
    follower = follower_of(slide)
    follower.catch_up(slide, SEARCHING_SECONDS)
    if not follower.head:
        raise UserError(_status(follower, slide, follower.field(slide)))
    return follower, follower.head


def _paint_some(field: Field, wanted: list[Place], head: Head) -> list[dict[str, Any]]:
    """Those that have features come first, and do not wait for those that lack them."""
    ready = [tile for tile in wanted if field.features.is_ready(tile)]
    until, tiles = time.monotonic() + PAINTING_SECONDS, []
    for tile in ready or wanted:
        tiles.append(_packed(field, tile, head))
        if time.monotonic() > until:
            break
    return tiles


def _packed(field: Field, tile: Place, head: Head) -> dict[str, Any]:
    values = base64.b64encode(zlib.compress(field.classes(tile, head).tobytes(), 1)).decode()
    return {"column": tile[0], "row": tile[1], "values": values}


def _status(follower: Follower, slide: Slide, field: Field) -> str:
    if follower.waiting:
        return "Learning from the marks…"
    if follower.head:
        sentences = [f"Learned from {follower.marks:,} mark{pluralize(follower.marks)}."]
        if not field.tiles:
            sentences.append("No tissue was found on this slide. Correct its slices to get a prediction.")
        elif not follower.knows_glass:
            sentences.append("Mark some Background too, to keep the glass clear.")
    elif follower.classes:
        sentences = [f"Only {follower.classes[0]['name']} is marked. Mark one more label."]
    else:
        sentences = ["Paint a stroke with each of two labels to start."]
    drawn = standing_shapes().filter(slide=slide, kind=Shape.Kind.MARK, label__kind=Label.Kind.AREA)
    if drawn.filter(geometry__type__endswith="Polygon").count() > len(follower.sheet(slide).marks):
        sentences.append("Some marks on this slide count only once they have been reviewed.")
    return " ".join(sentences)

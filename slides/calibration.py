"""Setting the scale of slides, and going back to the one in the file."""

from collections.abc import Collection
from enum import StrEnum, auto

from django.db.models import Q, QuerySet

from slides.models import Slide
from slides.reading import MPP_RANGE, inspect_slide
from workspace.errors import UserError

# What scanners usually give. They differ by up to a tenth.
OBJECTIVE_MPP = {10: 1.0, 20: 0.5, 40: 0.25, 80: 0.125}
# Each one's file is opened.
MAX_RESTORED = 200


class Replace(StrEnum):
    """Which of the scales that slides already have may be overwritten."""

    NONE = auto()
    ENTERED = auto()
    ALL = auto()


_REPLACEABLE = {
    Replace.NONE: Q(mpp_x__isnull=True),
    Replace.ENTERED: Q(mpp_x__isnull=True) | Q(scale_entered=True),
    Replace.ALL: Q(),
}


def read_mpp(typed: str) -> float:
    try:
        mpp = float(typed.replace(",", "."))
    except ValueError:
        raise UserError("Type the microns per pixel as a number, such as 0.25.") from None
    if not MPP_RANGE[0] <= mpp <= MPP_RANGE[1]:
        raise UserError(
            f"No microscope gives {mpp:g} microns per pixel. The scale must lie between {MPP_RANGE[0]:g} "
            f"and {MPP_RANGE[1]:g}: it is about 0.25 for a scan at 40x, and 0.5 at 20x."
        )
    return mpp


def calibrate(slides: QuerySet[Slide], mpp: tuple[float, float], replace: Replace) -> int:
    """Return how many slides were given the scale."""
    return slides.filter(_REPLACEABLE[replace]).update(mpp_x=mpp[0], mpp_y=mpp[1], scale_entered=True)


def restore_scales(slides: Collection[Slide]) -> None:
    """A slide whose file states no scale becomes uncalibrated. If any file cannot be read, none changes."""
    if len(slides) > MAX_RESTORED:
        raise UserError(f"At most {MAX_RESTORED} slides can go back to their files' scales at once.")
    for slide in slides:
        try:
            slide.mpp_x, slide.mpp_y = inspect_slide(slide.source_path).mpp or (None, None)
        except UserError as error:
            raise UserError(f"{slide.name}: {error}") from error
        slide.scale_entered = False
    Slide.objects.bulk_update(slides, ["mpp_x", "mpp_y", "scale_entered"])

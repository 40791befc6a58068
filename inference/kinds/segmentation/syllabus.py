"""What each stage learns from. What nobody marked is unknown, unless an ROI is complete."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import shapely

from annotations.agreement import polygons_of
from annotations.overlaps import counts_as
from inference.kinds.segmentation.crops import Syllabus
from inference.kinds.segmentation.places import Places, marks_of
from inference.kinds.segmentation.regions import UNKNOWN, MarkedSlide, Positions, label_values, marked_labels
from inference.kinds.segmentation.stages import Stage
from inference.sources import Pixels

if TYPE_CHECKING:
    from inference.kinds.segmentation.guessing import Guesses

SURE_GUESS = 0.7
# Under a coarse layer mark, tissue counts as free of nests if the live head gives them less than this.
NEST_DOUBT = 0.3
NO_NEST = 1


def for_layers(stage: Stage, slides: Sequence[MarkedSlide], guesses: "Guesses") -> Syllabus:
    """A nest's mark counts as its layer. Where nothing is marked, a sure guess stands in."""
    options = _options(stage, slides)
    layer_of_guess = np.eye(len(stage.options))[[options[label] - 1 for label in guesses.labels]]
    # The head cannot tell which layer a nest lies in, and takes inflammation for nests.
    layer_of_guess[[bool(slides[0].ancestors.get(label)) for label in guesses.labels]] = 0

    def targets(slide: MarkedSlide, x: Positions, y: Positions) -> Pixels:
        marked, layers = slide.values_at(x, y, options), guesses.at(slide, x, y) @ layer_of_guess
        sure = (marked == UNKNOWN) & (layers.max(axis=-1) > SURE_GUESS)
        return np.dstack([marked, np.where(sure, layers.argmax(axis=-1) + 1, UNKNOWN)]).astype(np.uint8)

    return Syllabus([marks_of(slides, [label]) for label in options], targets)


def for_nests(stage: Stage, slides: Sequence[MarkedSlide], guesses: "Guesses") -> Syllabus:
    """A layer's mark shows that there is no nest only if it is a small stroke, or if the head sees none."""
    options, ancestors = _options(stage, slides), slides[0].ancestors
    nests = [label for label, option in options.items() if option > NO_NEST]
    other_layers = [label for label, option in options.items() if not option and not ancestors.get(label)]
    # The other layer's nests look much the same. They stay unknown, since stage one tells them apart.
    values = label_values(list(options))
    option_of = np.array([UNKNOWN, *(options | dict.fromkeys(other_layers, NO_NEST)).values()], np.uint8)
    plain = [label in (stage.parent, *other_layers, *ancestors[stage.parent]) for label in guesses.labels]
    complete = {slide: slide.complete_for(stage.options[1:]) for slide in slides}

    def targets(slide: MarkedSlide, x: Positions, y: Positions) -> Pixels:
        marked = slide.values_at(x, y, values)
        found, all_marked = option_of[marked], shapely.intersects_xy(complete[slide], x, y)
        doubtful = (found == NO_NEST) & ~all_marked & slide.coarse_at(x, y)
        doubtful[doubtful] = guesses.at(slide, x[doubtful], y[doubtful]) @ plain < 1 - NEST_DOUBT
        found[doubtful] = UNKNOWN
        found[all_marked & (marked == UNKNOWN)] = NO_NEST
        return _without_guesses(found)

    def usable(labels: Sequence[str]) -> Places:
        return Places(
            (slide, piece & guesses.area(slide) if slide.is_coarse(piece) else piece)
            for slide in slides
            for region in slide.regions
            if region.label in labels
            for piece in polygons_of(region.geometry)
        )

    turns = [
        *(marks_of(slides, [label]) for label in (nests * 2 if len(nests) == 1 else nests)),
        usable([stage.parent]),
        usable(other_layers),
        Places((slide, area & slide.source.tissue) for slide, area in complete.items()),
    ]
    # A complete ROI shows where nests end. Weighing its few nest pixels up would push that edge outwards.
    return Syllabus([each for each in turns if each], targets, balanced=not turns[-1])


def for_classifier(stage: Stage, slides: Sequence[MarkedSlide]) -> Syllabus:
    options = _options(stage, slides)
    turns = [
        marks_of(slides, [label for label, option in options.items() if option == wanted])
        for wanted in label_values(stage.options).values()
    ]
    return Syllabus(turns, lambda slide, x, y: _without_guesses(slide.values_at(x, y, options)))


def _options(stage: Stage, slides: Sequence[MarkedSlide]) -> dict[str, int]:
    """For each marked label, the narrowest option that it counts as, from 1, or UNKNOWN."""
    values, ancestors = label_values(stage.options), slides[0].ancestors
    return {
        label: max((values[each] for each in values if counts_as(label, each, ancestors)), default=UNKNOWN)
        for label in marked_labels(slides)
    }


def _without_guesses(marked: Pixels) -> Pixels:
    return np.dstack([marked, np.full_like(marked, UNKNOWN)])

"""Where a class looked on a slide, beside where experts did."""

from typing import Any

from slides.api.catalogue import ImageSerializer
from slides.models import Slide
from studies.dwell import describe_heatmaps
from studies.gathering import experts_viewing, viewings_of
from studies.sources import Sitting
from tutoring.content import regions_of
from tutoring.models import Exercise

GROUPS = {"all": "The class", "right": "Those who were right", "wrong": "Those who were wrong"}


def class_heatmaps(exercise: Exercise, slide: Slide, group: str = "all") -> dict[str, Any]:
    """Of each trainee's first answer. The class's image comes first, and both are on one scale."""
    answered = exercise.attempts.filter(preview=False, answered_at__isnull=False).order_by("-answered_at")
    first = {
        user: (track, credit == 1) for user, track, credit in answered.values_list("user", "track", "credit")
    }
    sittings = [
        Sitting(track, str(user), "", "tutoring", "", expert=False, correct=correct)
        for user, (track, correct) in first.items()
        if group == "all" or correct == (group == "right")
    ]
    groups = [viewings_of(slide, sittings), experts_viewing(slide)]
    return {
        "image": ImageSerializer(slide).data,
        "trainees": len(groups[0]),
        "never_opened": len(sittings) - len(groups[0]),
        "experts": len({each.sitting.person for each in groups[1]}),
        "simulated": any(each.sitting.simulated for each in groups[1]),
        "heatmaps": describe_heatmaps(
            [[each.views for each in one] for one in groups], slide.bounds, slide.mpp_x
        ),
        "rois": [region.geometry for region in regions_of(exercise) if region.slide_id == slide.pk],
    }

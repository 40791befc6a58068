"""What the viewer's Diagnose tab says of each current model that gives a call."""

from collections.abc import Sequence
from typing import Any

from django.template.defaultfilters import pluralize
from django.urls import reverse

from inference.evidence.cases import KIND, CasePrediction, case_prediction, reference_class
from inference.evidence.look_alikes import deciding_box, look_alikes
from inference.evidence.slide_calls import SlideCall, read_slide_call
from inference.kinds.diagnosis.classes import CLASS_NAMES
from inference.kinds.diagnosis.findings import Box, Finding
from inference.lineage import learned_from
from inference.models import ModelVersion
from inference.overlays import overlays_of
from inference.predicting import standing_predictions
from inference.survey import obstacle
from inference.versions import title_of, versions_of
from slides.blinding import blinded_cases
from slides.models import Slide
from workspace.models import User

Card = dict[str, Any]

# Their cards offer to predict. Any other kind gets one once its prediction holds a call.
CALLING_KINDS = (KIND, "tumour")
PANE_SIZE = 600  # Screen pixels.


def cards_for(slide: Slide, user: User) -> list[Card]:
    made = {each.version_id: each for each in standing_predictions().filter(slide=slide)}
    layers = {each["id"]: each["layers"] for each in overlays_of(slide)}
    cards = []
    for version in versions_of(slide.project_id).filter(current=True):
        prediction = made.get(version.pk)
        call = read_slide_call(prediction.folder) if prediction else None
        if not call and version.kind not in CALLING_KINDS:
            continue
        card = _blank(version, slide, predicted=prediction is not None)
        card["layers"] = layers.get(prediction.pk, []) if prediction else []
        if call:
            card |= _of_slide(version, slide, call)
        elif version.kind == KIND and (found := case_prediction(slide.case)):
            card |= _of_case(found, slide, user)
        elif prediction:
            card["notes"] = ["This version gives a map, and no call for the slide. Its report says why."]
        cards.append(card)
    return cards


def _blank(version: ModelVersion, slide: Slide, *, predicted: bool) -> Card:
    reason = obstacle(slide, version.settings["stain"])
    return {
        "kind": version.kind,
        "title": title_of(version),
        "report_url": reverse("model-report", args=[version.pk]),
        "synthetic": version.synthetic,
        "can_predict": not predicted and not reason,
        "call": None,
        "notes": [f"This slide cannot be predicted: it {reason}."] if reason else [],
        **{name: [] for name in ("probabilities", "doubts", "slices", "regions")},
        "similar": None,
    }


def _of_slide(version: ModelVersion, slide: Slide, call: SlideCall) -> Card:
    learned = bool(learned_from(version, [slide.case.patient_id]))
    return {
        "call": f"Slide: {version.classes[call.called]['name']}",
        "probabilities": _shares(
            [(each["name"], each["colour"]) for each in version.classes], call.probabilities
        ),
        "doubts": call.doubts,
        "notes": _cautions(version, learned=learned, calibrated=call.calibrated),
        "regions": [{"box": box, "text": ""} for box in call.regions],
    }


def _of_case(found: CasePrediction, slide: Slide, user: User) -> Card:
    version, finding, own = found.version, found.finding, found.by_slide.get(slide.pk)
    colours = {each["id"]: each["colour"] for each in version.classes}
    classes = [(CLASS_NAMES[code], colours[code]) for code in finding.classes]
    notes = _cautions(version, learned=found.learned_from_patient, calibrated=finding.calibrated)
    if found.slide != slide:
        notes.append(f"The most severe slice is on another slide, “{found.slide.name}”.")
    if found.unread:
        notes.append(f"It has not read {found.unread} slide{pluralize(found.unread)} of this case.")
    if lacking := [name for code, name in CLASS_NAMES.items() if code not in finding.classes]:
        notes.append(f"It had no such cases to learn from, and never calls: {'; '.join(lacking)}.")
    if slide.case.diagnosis and not reference_class(slide.case.diagnosis):
        notes.append("The reference is none of its classes, and it can only choose among those.")
    card = {
        "call": f"Case: {CLASS_NAMES[finding.predicted]}",
        "probabilities": _shares(classes, finding.probabilities),
        "doubts": _doubts(finding),
        "notes": notes,
    }
    if not own:
        return card
    return card | {
        "slices": [{**each, "probabilities": _shares(classes, each["probabilities"])} for each in own.slices],
        "regions": [{"box": each["box"], "text": f"in slice {each['slice']}"} for each in own.regions],
        "similar": _similar(slide, own, user),
    }


def _shares(classes: Sequence[tuple[str, str]], probabilities: Sequence[float]) -> list[dict[str, Any]]:
    return [
        {"name": name, "colour": colour, "value": value}
        for (name, colour), value in zip(classes, probabilities, strict=True)
    ]


def _doubts(finding: Finding) -> list[str]:
    doubts = []
    if finding.unlike_training:
        doubts.append(
            "The tissue is unlike what the model learned from, so its probabilities may mean little."
        )
    if finding.close_call:
        (_, first), (_, second), *_ = sorted(zip(finding.probabilities, finding.classes, strict=True))[::-1]
        doubts.append(f"It is a close call between “{CLASS_NAMES[first]}” and “{CLASS_NAMES[second]}”.")
    return doubts


def _cautions(version: ModelVersion, *, learned: bool, calibrated: bool) -> list[str]:
    cautions = {
        "The model learned from this patient, so this is no independent opinion.": learned,
        "The model was imported. Whether it learned from this patient is unknown.": version.imported
        and not learned,
        "These probabilities are not calibrated.": not calibrated,
    }
    return [text for text, holds in cautions.items() if holds]


def _similar(slide: Slide, own: Finding, user: User) -> list[dict[str, Any]]:
    compare, box = reverse("compare", args=[slide.pk]), deciding_box(own)
    return [
        {
            "case": each.slide.case.name,
            "diagnosis": str(each.slide.case.diagnosis),
            "synthetic": each.slide.synthetic,
            "similarity": each.similarity,
            "thumbnail_url": f"{reverse('slide-place', args=[each.slide.pk])}?box={_whole(each.box)}",
            "compare_url": f"{compare}?with={each.slide.pk}#{_views(slide, box, each.slide, each.box)}",
        }
        for each in look_alikes(slide, slide.project.cases.exclude(pk__in=blinded_cases(user)))
    ]


def _whole(box: Box) -> str:
    return ",".join(f"{edge:.0f}" for edge in box)


def _views(left: Slide, left_box: Box, right: Slide, right_box: Box) -> str:
    """Both slices centred, at one magnification at which the larger fits half a small screen."""
    panes = {"left": (left_box, left.mpp_x or 1), "right": (right_box, right.mpp_x or 1)}
    microns = max(max(x2 - x1, y2 - y1) * mpp for (x1, y1, x2, y2), mpp in panes.values())
    return "&".join(
        f"{name}={(x1 + x2) / 2:.0f},{(y1 + y2) / 2:.0f},{PANE_SIZE * mpp / microns:.6f}"
        for name, ((x1, y1, x2, y2), mpp) in panes.items()
    )

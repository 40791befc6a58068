"""What can be chosen for a diagnosis model, and which other models that makes it build on."""

from inference.kinds.base import Choice, Settings
from inference.kinds.diagnosis.patches import MASKS, SCALES
from inference.kinds.segmentation.stages import id_of
from inference.models import ModelVersion
from workspace.errors import UserError
from workspace.models import Project

DEFAULT_MASKS = ["EPN", "DMN-M"]


def _segmentation(project: Project) -> ModelVersion | None:
    return project.model_versions.filter(kind="segmentation", current=True).defer("training_set").first()


def offered_masks(project: Project) -> dict[str, str]:
    version = _segmentation(project)
    names = {each.get("code"): each["name"] for each in (version.classes if version else [])}
    return {code: f"{names[code]} ({code})" for code in MASKS if code in names}


def choices(project: Project) -> list[Choice]:
    masks = offered_masks(project)
    usual = DEFAULT_MASKS if set(DEFAULT_MASKS) <= set(masks) else []
    return [
        *([Choice("masks", "Tissue masks", masks, usual)] if masks else []),
        Choice("scales", "Magnifications", {each: f"{each}x" for each in SCALES}, [SCALES[0]], needed=True),
        Choice(
            "selection",
            "Masks and magnifications",
            {"given": "Use them as ticked", "validation": "Try each, and keep the best on validation"},
            "given",
        ),
        Choice(
            "architecture", "Network", {"scatnet": "ScATNet", "mil": "Attention MIL (baseline)"}, "scatnet"
        ),
    ]


def remembered(last: ModelVersion) -> dict[str, str | list[str]]:
    """Going without masks was a decision only if a segmentation model had the usual ones by then."""
    chosen = dict(last.settings.get("choices", {}))
    earlier = last.project.model_versions.filter(kind="segmentation", created_at__lt=last.created_at)
    had = ({each.get("code") for each in classes} for classes in earlier.values_list("classes", flat=True))
    if chosen.get("masks") == [] and not any(codes.issuperset(DEFAULT_MASKS) for codes in had):
        del chosen["masks"]
    return chosen


def upstream(project: Project, settings: Settings) -> list[ModelVersion]:
    if not (masks := settings["choices"].get("masks")):
        return []
    version = _segmentation(project)
    if not version or not all(id_of(version.classes, code) for code in masks):
        raise UserError(
            "The current segmentation model has changed, and lacks one of the masks. Train again."
        )
    if version.settings["stain"].casefold() != settings["stain"].casefold():
        raise UserError(
            f"The current segmentation model is for {version.settings['stain']}, and these slides are "
            f"{settings['stain']}. Train without masks, or make another segmentation model current."
        )
    return [version]

"""The labels that every project starts with, and finding a label by name."""

from typing import Any

from annotations.models import Label
from workspace.models import Project

AREA, POINT = Label.Kind.AREA, Label.Kind.POINT

# No pinks or purples, which vanish on H&E. Neighbouring classes differ in lightness as well as hue.
SKIN_LABELS = [
    ("BG", "Background", "#8a949e", AREA, None),
    ("COR", "Stratum corneum", "#f0e442", AREA, None),
    ("EP", "Epidermis", "#0072b2", AREA, None),
    ("DE", "Dermis", "#009e73", AREA, None),
    ("EPN", "Epidermal nest", "#56e0f0", AREA, "EP"),
    ("DMN", "Dermal nest", "#e69f00", AREA, "DE"),
    ("DMN-N", "Dermal nevus nest", "#b8f08a", AREA, "DMN"),
    ("DMN-M", "Dermal melanoma nest", "#8c2d04", AREA, "DMN"),
    ("MIT", "Mitosis", "#ff5a00", POINT, None),
    ("MEL", "Melanocyte", "#00e5a8", POINT, None),
]
SPARE_COLOURS = ["#117733", "#44aa99", "#999933", "#88ccee", "#ddcc77", "#1f3a93", "#d55e00", "#222222"]


def add_skin_labels(instance: Project, created: bool, **signal: Any) -> None:
    if not created:
        return
    labels: dict[str | None, Label] = {}
    for position, (code, name, colour, kind, parent) in enumerate(SKIN_LABELS):
        labels[code] = instance.labels.create(
            code=code, name=name, colour=colour, kind=kind, parent=labels.get(parent), position=position
        )


def spare_colour(label_count: int) -> str:
    return SPARE_COLOURS[label_count % len(SPARE_COLOURS)]


def label_named(project: Project, name: str, kind: Label.Kind, colour: str = "") -> Label:
    """The label with that name or code, in any letter case, added to the project if it is new."""
    name = " ".join(name.split())
    labels = list(project.labels.all())
    for label in labels:
        if name.casefold() in (label.name.casefold(), label.code.casefold()):
            return label
    position = labels[-1].position + 1
    colour = colour or spare_colour(len(labels))
    return project.labels.create(name=name, colour=colour, kind=kind, position=position)

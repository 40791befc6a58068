"""The project's checklist of findings. It starts from the list below, and teachers edit it."""

from typing import Any

from django.db import transaction
from django.db.models import F, QuerySet

from tutoring.models import Finding
from workspace.errors import UserError
from workspace.models import Project

MAX_FINDINGS = 300
STANDARD = {
    "Silhouette": {
        "Symmetrical and well circumscribed": "The two halves match, and the lesion ends in a nest.",
        "Asymmetry": "The two halves differ in shape, cellularity or pigment.",
        "Poor circumscription": "Single cells trail off beyond the last nest.",
    },
    "Epidermis": {
        "Regular junctional nests": "Nests of similar size, evenly spaced at the tips of the rete ridges.",
        "Irregular or confluent nests": "Nests vary in size and shape, or merge along the junction.",
        "Lentiginous growth": "Single melanocytes run side by side along the basal layer.",
        "Pagetoid spread": "Melanocytes lie above the basal layer, alone or in small groups.",
        "Bridging of rete ridges": "Nests join neighbouring ridges.",
        "Ulceration": "The epidermis is lost through its full thickness, with fibrin and neutrophils.",
        "Parakeratosis": "Nuclei persist in the stratum corneum.",
        "Spongiosis": "Oedema pulls the keratinocytes apart.",
        "Keratinocyte atypia": "Large, crowded keratinocytes that do not mature in order.",
        "Horn cysts": "Round pockets of layered keratin inside a thickened epidermis.",
    },
    "Dermis": {
        "Dermal nests that mature": "Cells and nests become smaller with depth.",
        "Dermal invasion": "Atypical cells lie in the dermis, and do not become smaller with depth.",
        "Dermal mitoses": "Mitotic figures in the lesion's dermal cells.",
        "Lamellar fibroplasia": "Layers of collagen wrap the rete ridges.",
        "Regression": "Fibrosis, melanophages and new vessels replace part of the lesion.",
        "Lymphocytic infiltrate": "Lymphocytes lie under or within the lesion.",
        "Solar elastosis": "Grey-blue, tangled fibres in the upper dermis.",
        "Basaloid islands with palisading": "Blue islands whose outer nuclei line up, often with a cleft.",
        "Keratin pearls": "Whorls of keratin inside islands of squamous cells.",
    },
    "Cytology": {
        "Mild or moderate atypia": "Melanocyte nuclei up to one and a half times a basal keratinocyte's.",
        "Severe atypia": "Larger, varied nuclei with coarse chromatin or prominent nucleoli.",
    },
}


def checklist(project: Project) -> QuerySet[Finding]:
    """In order, with the findings of a group together."""
    if not project.findings.exists():
        items = [(group, *item) for group, findings in STANDARD.items() for item in findings.items()]
        findings = [
            Finding(project=project, group=group, name=name, explanation=explanation, position=position)
            for position, (group, name, explanation) in enumerate(items)
        ]
        Finding.objects.bulk_create(findings, ignore_conflicts=True)
    return project.findings.filter(retired=False)


@transaction.atomic
def save_finding(finding: Finding, **changes: Any) -> None:
    """Add or change one, and keep the findings of each group together."""
    checklist(finding.project)
    others = list(finding.project.findings.exclude(pk=finding.pk))
    regrouped = changes.get("group", finding.group) != finding.group
    for name, value in changes.items():
        setattr(finding, name, value)
    if any(other.name.casefold() == finding.name.casefold() for other in others):
        raise UserError("The checklist has a finding of that name, perhaps among the retired ones.")
    if len(others) >= MAX_FINDINGS:
        raise UserError(f"The checklist can have at most {MAX_FINDINGS} findings.")
    if regrouped:
        same_group = [other.position for other in others if other.group == finding.group]
        finding.position = max(same_group or [other.position for other in others], default=0) + 1
        finding.project.findings.filter(position__gte=finding.position).update(position=F("position") + 1)
    finding.save()
    if finding.retired:
        # Nobody can tick it any more, so nobody could be said to have missed it.
        finding.exercises.clear()

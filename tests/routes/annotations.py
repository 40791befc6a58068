import uuid

from annotations.cells import Cell, save_cell_set
from tests.roles import EXPERT, STAFF

ROUTES = {
    "exchange": ("slide", {"GET": STAFF}),
    "export-project": ("project", {"GET": STAFF}),
    "api-import-annotations": ("slide", {"POST": STAFF}),
    "api-export-annotations": ("slide", {"GET": STAFF}),
    "api-export-project": ("project", {"POST": STAFF}),
    "api-exported": ("job", {"GET": EXPERT}),
    "slide": ("slide", {"GET": STAFF}),
    "labels": ("project", {"GET": STAFF}),
    "api-labels": ("project", {"GET": STAFF, "POST": STAFF}),
    "api-label": ("label", {"PATCH": STAFF, "DELETE": STAFF}),
    "api-label-totals": ("slide", {"GET": STAFF}),
    "api-shapes": ("slide", {"GET": STAFF}),
    "api-history": ("slide", {"GET": STAFF, "POST": STAFF}),
    "api-past-shapes": ("slide", {"GET": STAFF}),
    "api-comments": ("slide", {"GET": STAFF, "POST": STAFF}),
    "api-comment": ("comment", {"DELETE": EXPERT}),
    "api-operations": ("slide", {"POST": STAFF}),
    "api-cell-sets": ("slide", {"GET": STAFF, "POST": STAFF}),
    "api-cell-set": ("cell_set", {"GET": STAFF, "DELETE": STAFF}),
    "api-cell-dots": ("cell_set", {"GET": STAFF}),
    "api-measurements": ("case", {"GET": STAFF, "PATCH": STAFF}),
    "case-report": ("case", {"GET": STAFF}),
    "review": ("project", {"GET": STAFF}),
    "adjudicate": ("slide", {"GET": STAFF}),
    "api-opinions": ("case", {"GET": STAFF, "POST": STAFF}),
    "api-readings": ("case", {"GET": STAFF}),
    "api-consensus": ("case", {"POST": STAFF}),
    "api-experts": ("project", {"GET": STAFF}),
    "api-assignments": ("project", {"GET": STAFF, "POST": STAFF}),
    "api-assignment": ("assignment", {"DELETE": STAFF}),
    "api-submit": ("assignment", {"POST": EXPERT}),
    "api-approve": ("assignment", {"POST": STAFF}),
    "api-return": ("assignment", {"POST": STAFF}),
}


def add_objects(objects):
    project, slide, expert = objects.project, objects.slide, objects.cast.expert
    review = project.reviews.create(case=objects.case)
    objects.assignment = project.assignments.create(review=review, user=expert)
    objects.comment = slide.comments.create(project=project, user=expert, shape=uuid.uuid4(), text="Look")
    objects.label = project.labels.last()
    objects.cell_set = save_cell_set(slide, [Cell(1, 1, "Nucleus")], name="Nuclei")

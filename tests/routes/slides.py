from slides import uploads
from tests.roles import EXPERT, STAFF

ROUTES = {
    "cases": ("project", {"GET": STAFF}),
    "compare": ("slide", {"GET": STAFF}),
    "add-slides": ("project", {"GET": STAFF}),
    "api-slides": ("project", {"GET": STAFF}),
    "diagnoses": ("project", {"GET": STAFF}),
    "add-diagnosis": ("project", {"GET": STAFF, "POST": STAFF}),
    "diagnosis": ("diagnosis", {"GET": STAFF, "POST": STAFF}),
    "api-diagnoses": ("project", {"GET": STAFF, "POST": STAFF}),
    "api-diagnosis": ("diagnosis", {"PATCH": STAFF, "DELETE": STAFF}),
    "import-cases": ("project", {"GET": STAFF, "POST": STAFF}),
    "api-import-cases": ("project", {"POST": STAFF}),
    "api-slide": ("slide", {"GET": STAFF, "PATCH": STAFF, "DELETE": STAFF}),
    "case": ("case", {"GET": STAFF}),
    "calibrate-slide": ("slide", {"GET": STAFF}),
    "slices": ("slide", {"GET": STAFF}),
    "api-cases": ("project", {"GET": STAFF}),
    "api-scales": ("project", {"POST": STAFF}),
    "api-restore-scales": ("project", {"POST": STAFF}),
    "api-scale": ("slide", {"PUT": STAFF, "DELETE": STAFF}),
    "api-move-slide": ("slide", {"POST": STAFF}),
    "api-prepare-slide": ("slide", {"POST": STAFF}),
    "api-slices": ("slide", {"GET": STAFF, "POST": STAFF}),
    "api-slide-header": ("slide", {"GET": STAFF}),
    "api-slide-image": ("slide", {"GET": STAFF}),
    "api-case": ("case", {"GET": STAFF, "PATCH": STAFF, "DELETE": STAFF}),
    "api-uploads": ("project", {"POST": STAFF, "OPTIONS": STAFF}),
    "api-finish-batch": ("project", {"POST": STAFF}),
    "api-upload": ("upload", {"HEAD": EXPERT, "PATCH": EXPERT, "DELETE": EXPERT}),
}


def add_objects(objects):
    objects.upload = uploads.begin(objects.project, objects.cast.expert, "a.svs", 10, None)
    objects.diagnosis = objects.project.diagnoses.last()

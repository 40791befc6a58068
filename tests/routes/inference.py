from tests.roles import ADMIN, STAFF

ROUTES = {
    "models": ("project", {"GET": STAFF, "POST": ADMIN}),
    "model-delete": ("version", {"POST": ADMIN}),
    "model-make-current": ("version", {"POST": ADMIN}),
    "model-predict-all": ("version", {"POST": ADMIN}),
    "model-automatic": ("project", {"POST": ADMIN}),
    "model-import": ("project", {"POST": ADMIN}),
    "model-report": ("version", {"GET": STAFF}),
    "slide-place": ("slide", {"GET": STAFF}),
    "api-train": ("project", {"GET": STAFF, "POST": ADMIN, "PUT": ADMIN}),
    "api-curves": ("job", {"GET": STAFF}),
    "api-models": ("project", {"GET": STAFF, "POST": ADMIN}),
    "api-model": ("version", {"GET": STAFF, "DELETE": ADMIN}),
    "api-model-export": ("version", {"GET": ADMIN}),
    "api-model-batch": ("version", {"GET": STAFF, "POST": ADMIN, "DELETE": ADMIN}),
    "api-model-make-current": ("version", {"POST": ADMIN}),
    "api-predictions": ("slide", {"GET": STAFF, "POST": STAFF}),
}


def add_objects(objects):
    settings = {"length": "quick", "steps": 1, "seed": 0, "encoder": "resnet18", "stain": "H&E"}
    empty = {"classes": [], "training_set": [], "splits": {}, "scores": {}, "notes": []}
    objects.version = objects.project.model_versions.create(
        kind="segmentation", number=1, settings=settings, synthetic=True, training_seconds=1, **empty
    )

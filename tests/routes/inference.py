from tests.roles import ADMIN, STAFF

ROUTES = {
    "models": ("project", {"GET": STAFF, "POST": ADMIN}),
    "model-make-current": ("version", {"POST": ADMIN}),
    "model-predict-all": ("version", {"POST": ADMIN}),
    "api-train": ("project", {"POST": ADMIN}),
    "api-models": ("project", {"GET": STAFF}),
    "api-model-make-current": ("version", {"POST": ADMIN}),
    "api-predictions": ("slide", {"GET": STAFF, "POST": STAFF}),
}


def add_objects(objects):
    settings = {"length": "quick", "steps": 1, "seed": 0, "encoder": "resnet18", "stain": "H&E"}
    empty = {"classes": [], "training_set": [], "splits": {}, "scores": {}, "notes": []}
    objects.version = objects.project.model_versions.create(
        kind="segmentation", number=1, settings=settings, synthetic=True, training_seconds=1, **empty
    )

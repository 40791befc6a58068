from tests.roles import ADMIN, STAFF

ROUTES = {
    "api-evidence": ("slide", {"GET": STAFF}),
    "experiments": ("project", {"GET": STAFF, "POST": ADMIN}),
    "experiment": ("experiment", {"GET": STAFF, "POST": ADMIN}),
    "experiment-csv": ("experiment", {"GET": STAFF}),
    "api-experiments": ("project", {"GET": STAFF, "POST": ADMIN}),
    "api-experiment": ("experiment", {"GET": STAFF, "POST": ADMIN, "DELETE": ADMIN}),
    "study-model-read": ("running_study", {"POST": STAFF}),
}


def add_objects(objects):
    splits = {name: {"slides": 1, "patients": 1} for name in ("train", "validation", "test")}
    objects.experiment = objects.project.experiments.create(
        settings={"steps": 1, "stain": "H&E"},
        slides=[],
        splits=splits,
        synthetic=True,
        stopped="It was cancelled.",
    )
    objects.experiment.runs.create(architecture="mil", masks=[], scales=["10"], seed=0, upstream=[])

"""Marks on a slide of a real server."""

import json

import shapely

NAMES = {"BG": "Background", "EP": "Epidermis", "DE": "Dermis"}


def marked_slide(server, project, synthetic):
    """Add the synthetic slide with a few strokes of its layers, and return its id."""
    [slide] = server.command("import_slides", synthetic.path, "--project", project)
    features = [
        {
            "type": "Feature",
            "geometry": shapely.geometry.mapping(stroke),
            "properties": {"classification": {"name": NAMES[code]}},
        }
        for code, stroke in synthetic.truth.sparse_marks(seed=0, per_label=2)
        if code in NAMES
    ]
    marks = server.home / f"{slide['id']}.geojson"
    marks.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    server.command("import_annotations", marks, "--slide", slide["id"])
    return slide["id"]


def remember_training(server, project, steps, encoder="resnet18.a1_in1k"):
    """Record a version 1 without a model, whose settings the next training takes."""
    settings = {"length": "", "steps": steps, "seed": 0, "encoder": encoder, "stain": "H&E"}
    fields = {
        "kind": "segmentation",
        "number": 1,
        "settings": settings,
        "synthetic": True,
        "training_seconds": 1,
    }
    fields |= {"classes": [], "training_set": [], "splits": {}, "scores": {}, "notes": []}
    script = f"Project.objects.get(name={project!r}).model_versions.create(**{fields})"
    server.run("shell", "-c", script).check_returncode()

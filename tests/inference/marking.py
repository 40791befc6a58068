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

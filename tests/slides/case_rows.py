"""Cases and slides as rows alone, for tests that read no pixels."""


def add_case(project, name, patient=None, split="", slides=({},), **fields):
    patient, _ = project.patients.get_or_create(code=patient or name, defaults={"split": split})
    case = project.cases.create(name=name, patient=patient, **fields)
    usual = {"ready": True, "width": 100, "height": 100, "bounds": [0, 0, 100, 100], "mpp_x": 1, "mpp_y": 1}
    for number, slide in enumerate(slides):
        case.slides.create(
            project=project, **{**usual, "name": f"{name}-{number}", "source": "none", **slide}
        )
    return case


def send(client, method, url, **body):
    return getattr(client, method)(url, body, content_type="application/json")

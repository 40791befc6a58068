"""Every route, on every row that it can name, as a reader. Tiles and sockets: tests/browser/test_study.py."""

import re
from uuid import uuid4

from django.urls import reverse

from annotations.models import Shape
from annotations.operations import add_in_bulk
from annotations.opinions import save_opinion
from slides.diagnoses.starting import T1A
from studies.running import enrolling, readings
from tests.inference.stored_predictions import store_prediction
from tests.routes import ROUTES
from tests.studies.running import add_case, join, open_on, read_next
from tests.test_access import ANY_ACCOUNT, attempt_without_effect, objects, url_of  # noqa: F401 (a fixture)
from workspace.models import User

MARKER = "marker"
CORNER = 765.4321
ROI = {"type": "Polygon", "coordinates": [[[0, 0], [CORNER, 0], [CORNER, 99], [0, 0]]]}
# Tokens, times and the ids of rows that a request makes differ from one walk to the next.
CHANCE = re.compile(r'value="\w{64}"|data-made-at="[^"]*"|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}')


def ask(client, request):
    answer = attempt_without_effect(client, *request)
    return answer.status_code, CHANCE.sub("", f"{answer.getvalue()!r} {answer.get('Location')}")


def walk(client, made):
    """The status and text of the answer to each request."""
    requests = [("GET", reverse(name)) for name in ANY_ACCOUNT]
    for name, (target, rules) in ROUTES.items():
        rows = type(getattr(made, target))._default_manager.all()
        # A project's many labels or diagnoses are all alike to a reader.
        for pk in rows.values_list("pk", flat=True)[: 1 if rows.count() > 12 else None]:
            requests += [(method, url_of(name, pk)) for method in rules]
    return {request: ask(client, request) for request in requests}


def test_no_route_tells_a_reader_a_name_a_reference_a_mark_a_prediction_or_anothers_work(objects, as_user):  # noqa: F811
    project, cast = objects.project, objects.cast
    cases = [add_case(project), add_case(project)]
    for at, case in enumerate(cases):
        slide = case.slides.get()
        add_in_bulk(slide, cast.expert, [Shape(uid=uuid4(), kind="roi", geometry=ROI, note=MARKER)])
        save_opinion(cast.expert, case, {"diagnosis": case.diagnosis, "comment": MARKER})
        project.cases.filter(pk=case.pk).update(name=f"{MARKER} {at}", site=MARKER, procedure=MARKER)
        project.patients.filter(cases=case).update(code=f"{MARKER} {at}")
        case.slides.update(name=MARKER, block=MARKER, level=MARKER, source=MARKER)
    project.model_versions.update(number=2)
    predicted = store_prediction(slide).partition("-")[0]
    study = open_on(cases, questions=[{"text": "Why?", "choices": [], "required": False}])
    read_next(join(study, User.objects.create(username=f"Dr {MARKER}")), answers=[MARKER])
    reader = join(study, User.objects.create(username="Blind"))
    read_next(reader)
    in_hand, client = readings.start_next(reader), as_user(reader.user)

    seen = walk(client, objects)
    assert seen["GET", reverse("study-reading", args=[in_hand.pk])][0] == 200
    telling = re.compile(f"{MARKER}|{CORNER}|{predicted}-", re.IGNORECASE)
    assert [request for request, (_, text) in seen.items() if telling.search(text)] == []
    assert not telling.search(as_user(cast.trainee).get(enrolling.link_path(study)).text)
    assert telling.search(as_user(cast.expert).get(reverse("study", args=[study.pk])).text)

    # The list of diagnoses must name the reference too, so this shows that no answer depends on it.
    project.cases.update(diagnosis=project.diagnoses.get(name=T1A))
    study.cases.update(reference=T1A, category=T1A, rois={})
    for request, answer in seen.items():
        if answer[0] < 403:
            assert ask(client, request) == answer, request

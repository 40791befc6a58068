import asyncio
import json
from datetime import timedelta
from types import SimpleNamespace
from uuid import uuid4

import httpx
import pytest
import shapely
from django.core.exceptions import PermissionDenied
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from annotations import operations
from annotations.changes import Change
from slides.diagnoses.starting import IN_SITU, NEVUS
from slides.tiles import app
from slides.tiles.deepzoom import DeepZoom
from slides.tiles.lookup import OpenLayer
from studies.running.blinding import seen_cases
from tests.studies.running import add_case, draft_of, join, open_on
from tests.tutoring.teaching import trainee_in
from tutoring import attempts, courses
from tutoring.classroom import leading
from tutoring.classroom.room import admit
from tutoring.classroom.scene import load_scene
from workspace import accounts
from workspace.access import Action, allowed
from workspace.errors import UserError
from workspace.models import Role


@pytest.fixture
def room(project, cast):
    """A running class on the first of two cases, which has an ROI."""
    first, second = add_case(project, IN_SITU, slides=2), add_case(project)
    exercise = courses.offer_case(first, cast.expert)
    courses.offer_case(second, cast.expert)
    classroom = leading.start(exercise.course, cast.expert)
    roi = {"kind": "roi", "geometry": shapely.box(123.25, 10, 300, 200).__geo_interface__}
    operations.apply(classroom.slide, cast.expert, uuid4(), [Change(uuid4(), None, roi)])
    cast.other = accounts.find_or_create_user("other")
    accounts.set_role(project, cast.other, Role.TRAINEE)
    return classroom


def sent(classroom, user):
    scene = load_scene(classroom.pk)
    [sight] = admit(scene, [SimpleNamespace(user=user, teaches=courses.teaches(user, classroom.project))])
    return scene.seen_by(user.pk, sight)


def put_in_exam(classroom):
    exam = classroom.project.courses.create(title="Finals", mode="exam", for_everyone=True)
    return exam.exercises.create(project=classroom.project, case=classroom.slide.case, number=1)


def test_a_class_opens_the_pixels_of_the_case_on_the_screen_and_only_while_it_runs(room, cast):
    first, last = room.slide, leading.slides_to_show(room.course, cast.expert).last()

    def opened():
        return [allowed(cast.trainee, Action.VIEW_SLIDE, slide) for slide in (first, last)]

    assert opened() == [True, False]
    assert not allowed(cast.trainee, Action.VIEW_PREDICTION, first)
    leading.show(room, last.pk)
    assert opened() == [False, True]
    leading.end(room)
    assert opened() == [False, False]
    assert sent(room, cast.trainee)["ended"]


def test_a_class_is_only_for_those_who_can_take_its_course(room, project, cast, as_user):
    project.courses.update(for_everyone=False)
    courses.enrol(room.course, cast.trainee)
    for user, is_in in ((cast.trainee, True), (cast.other, False)):
        client = as_user(user)
        assert (str(room.pk) in client.get(reverse("practice", args=[project.pk])).text) == is_in
        assert client.get(reverse("class", args=[room.pk])).status_code == (200 if is_in else 403)
        assert allowed(user, Action.VIEW_SLIDE, room.slide) == is_in


def test_nobody_gets_anothers_point_or_the_roi_before_the_reveal(room, cast):
    poll = leading.ask(room, "point")
    leading.vote(room, cast.trainee, poll.pk, [900.5, 700])
    leading.vote(room, cast.trainee, poll.pk, [200.75, 100])
    leading.vote(room, cast.other, poll.pk, [777.5, 600])
    for user, secrets in ((cast.trainee, ["777.5"]), (cast.expert, ["777.5", "200.75"])):
        text = json.dumps(sent(room, user), default=str)
        assert [secret for secret in [*secrets, "123.25", IN_SITU] if secret in text] == []
    assert sent(room, cast.trainee)["poll"]["mine"] == [200.75, 100]

    leading.reveal(room)
    shown = sent(room, cast.trainee)["poll"]
    assert shown["tally"] == {"total": 2, "points": [[200.75, 100], [777.5, 600]]}
    assert (shown["rois"]["inside"], shown["reference"]) == (1, None)
    with pytest.raises(UserError, match="closed"):
        leading.vote(room, cast.other, poll.pk, [200, 100])


def test_the_reference_is_revealed_only_if_asked_for_and_not_to_someone_practising_the_case(room, cast):
    leading.ask(room, "diagnosis", with_reference=False)
    leading.reveal(room)
    assert sent(room, cast.trainee)["poll"]["reference"] is None
    poll = leading.ask(room, "diagnosis")
    leading.vote(room, cast.trainee, poll.pk, NEVUS)
    assert sent(room, cast.expert)["poll"]["reference"] is None
    attempts.start(room.course.exercises.first(), cast.other)
    leading.reveal(room)
    assert sent(room, cast.trainee)["poll"]["reference"] == IN_SITU
    practising = sent(room, cast.other)["poll"]
    assert (practising["reference"], practising["withheld"]) == (None, True)
    assert practising["tally"]["counts"] == [(NEVUS, 1)]


def test_only_a_question_about_the_diagnosis_lasts_over_the_slides_of_its_case(room, cast):
    one, two, elsewhere = leading.slides_to_show(room.course, cast.expert)
    for asks, slide, stays in (
        ("diagnosis", two, True),
        ("point", one, False),
        ("diagnosis", elsewhere, False),
    ):
        leading.ask(room, asks)
        leading.show(room, slide.pk)
        assert (room.poll is not None) == stays


@pytest.mark.parametrize(
    ("asks", "answer"),
    [
        ("point", {"point": [-1, 5]}),
        ("point", {"point": ["NaN", 5]}),
        ("point", {"choice": NEVUS}),
        ("finding", {"choice": NEVUS}),
        ("diagnosis", {"point": [5, 5]}),
    ],
)
def test_an_answer_must_fit_its_question(room, cast, as_user, asks, answer):
    poll, url = leading.ask(room, asks), reverse("api-vote", args=[room.pk])
    assert as_user(cast.trainee).put(url, {"poll": poll.pk, **answer}, "application/json").status_code == 400
    assert not poll.votes.exists()


def test_a_case_that_enters_an_exam_leaves_the_class_even_for_someone_sitting_it(room, cast):
    poll = leading.ask(room, "diagnosis")
    exercise = put_in_exam(room)
    exams = room.project.courses.filter(mode="exam")
    exams.update(is_open=False)
    assert not load_scene(room.pk).guarded
    exams.update(is_open=True)
    attempts.start(exercise, cast.other)
    assert allowed(cast.other, Action.VIEW_SLIDE, room.slide)
    assert load_scene(room.pk).guarded
    with pytest.raises(UserError, match="held back"):
        leading.vote(room, cast.other, poll.pk, NEVUS)
    leading.reveal(room)
    for user in (cast.trainee, cast.other):
        assert sent(room, user) == {
            "type": "scene",
            "ended": False,
            "held_back": True,
            "case": None,
            "poll": None,
        }
    with pytest.raises(UserError, match="now in an exam"):
        leading.show(room, room.slide_id)
    with pytest.raises(UserError, match="give this exam away"):
        leading.start(exercise.course, cast.expert)


def test_a_studys_reader_is_held_back_and_whoever_saw_the_case_cannot_read_it_later(room, cast):
    case = room.slide.case
    join(open_on([case], cast.expert), cast.other)
    assert load_scene(room.pk).guarded
    assert sent(room, cast.other)["held_back"]
    assert not allowed(cast.other, Action.VIEW_SLIDE, room.slide)
    later = draft_of([case], cast.expert)
    assert not seen_cases(cast.trainee, later)
    assert sent(room, cast.trainee)["case"]["title"] == "Case 1"
    assert seen_cases(cast.trainee, later)
    assert not cast.other.attendances.exists()


def test_a_class_that_nobody_ends_ends_by_itself(room, cast, monkeypatch):
    assert leading.start(room.course, cast.expert) == room
    tomorrow = timezone.now() + timedelta(days=1)
    monkeypatch.setattr(timezone, "now", lambda: tomorrow)
    assert not allowed(cast.trainee, Action.VIEW_SLIDE, room.slide)
    assert leading.start(room.course, cast.expert) != room


def test_a_socket_prolongs_its_own_live_grant_to_pixels_and_no_other(monkeypatch):
    slide, clock, scopes = str(uuid4()), SimpleNamespace(now=0), []

    def rule_that_allows_at_first(*_):
        if clock.now:
            raise PermissionDenied
        return OpenLayer("key", SimpleNamespace(format="jpeg"), DeepZoom(9, 9, 256), None)

    async def socket(scope, *_):
        scopes.append(scope)

    monkeypatch.setattr(app, "monotonic", lambda: clock.now)
    monkeypatch.setattr(app, "open_layer", rule_that_allows_at_first)
    tiles = app.TileApp(socket)

    async def statuses_at(now):
        clock.now = now
        scopes[0]["prolong_tiles"](slide)
        async with httpx.AsyncClient(transport=httpx.ASGITransport(tiles), base_url="http://test") as client:
            asked = [("image", "mine"), ("image", "another's"), ("mask-1", "mine")]
            replies = [
                await client.get(f"/tiles/{slide}/{layer}.dzi", headers={"Authorization": who})
                for layer, who in asked
            ]
        return [reply.status_code for reply in replies]

    asyncio.run(tiles({"type": "websocket", "headers": [(b"authorization", b"mine")]}, None, None))
    found = [asyncio.run(statuses_at(now)) for now in (0, 4, 8, 14)]
    assert found == [[200, 200, 200], [200, 200, 200], [200, 403, 403], [403, 403, 403]]


def test_a_class_of_any_size_is_admitted_in_the_same_queries_and_each_by_their_own_rights(
    room, project, cast
):
    exercise, people = room.course.exercises.first(), []
    project.courses.update(for_everyone=False)
    exam = put_in_exam(room)
    leading.ask(room, "diagnosis")
    leading.reveal(room)

    def admitted():
        new = [trainee_in(room.course, uuid4().hex) for _ in range(3)]
        attempts.start(exercise, new[1])
        project.courses.update(due_at=None)
        attempts.start(exam, new[2])
        project.courses.update(due_at=timezone.now())
        people.extend([*new, accounts.find_or_create_user(uuid4().hex)])
        scene, sockets = load_scene(room.pk), [SimpleNamespace(user=user, teaches=False) for user in people]
        with CaptureQueriesContext(connection) as queries:
            return [(sight.pixels, sight.reference) for sight in admit(scene, sockets)], len(queries)

    # Following, practising the case, sitting an exam on it, and not in the course.
    expected = [(True, True), (True, False), (False, False), (False, False)]
    (few, before), (many, after) = admitted(), admitted()
    assert (few, many, after) == (expected, expected * 2, before)

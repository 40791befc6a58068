from datetime import timedelta
from uuid import uuid4

import pytest
from django.urls import reverse
from django.utils import timezone

from slides.calibration import Replace, calibrate
from slides.regrouping import move_slide
from slides.removing import remove_slide
from studies import gathering, ordinary, tracks
from studies.models import Track
from studies.running import readings
from tests.annotations.readers import Expert
from tests.studies.running import BOX, add_case, answer_to, join, open_on
from tutoring import attempts, courses
from workspace.errors import UserError


@pytest.fixture
def case(project):
    return add_case(project, slides=2)


def batch(slide, *stops, visit=1, **more):
    """From (second, x), at 20x."""
    events = [[1000 * second, x, 50, 200, 100, 0, 0, 200, 1, 1] for second, x in stops]
    return {"id": uuid4(), "slide": slide.pk, "visit": visit, "events": events, **more}


def send(client, target, body):
    route = "api-track-events" if isinstance(target, Track) else "api-ordinary-events"
    return client.post(reverse(route, args=[target.pk]), body, "application/json")


def test_late_events_count_up_to_the_answer_and_no_further(case, cast, as_user):
    client, (first, second) = as_user(cast.trainee), case.slides.all()
    track = Track.objects.create(project=case.project, case=case, user=cast.trainee)
    send(client, track, batch(first, (0, 50), (4, 50)))
    tracks.close(track, {str(first.pk): [BOX]})
    assert (track.total_seconds, track.roi_percent) == (4, 100)

    origin = (track.closed_at - timedelta(seconds=6)).timestamp() * 1000
    late = batch(second, (0, 50), (5, 300), (9, 600), (20, 600), visit=2, origin=origin)
    after = [
        batch(second, (25, 50), (30, 50), visit=2, origin=origin),
        batch(first, (0, 9), (8, 9), visit=3, origin=origin + 7000),
    ]
    assert all(send(client, track, body).json()["closed"] for body in (late, late, *after))
    track.refresh_from_db()
    assert (track.total_seconds, track.roi_percent, track.view_count) == pytest.approx((10, 40, 3))


def test_measures_follow_a_corrected_scale(case):
    track, slide = Track.objects.create(project=case.project, case=case), case.slides.first()
    tracks.record(track, [tracks.Visit(slide.pk, batch(slide, (0, 50), (4, 50))["events"])])
    calibrate(case.slides.all(), (0.25, 0.25), Replace.ALL)
    tracks.bring_up_to_date(Track.objects.all())
    assert (track.max_zoom, Track.objects.get().max_zoom) == (20, 40)


def test_a_track_takes_no_more_than_its_limit(case, cast, as_user, monkeypatch):
    monkeypatch.setattr(tracks, "MAX_TRACK_EVENTS", 3)
    track = Track.objects.create(project=case.project, case=case, user=cast.trainee)
    replies = [
        send(as_user(cast.trainee), track, batch(case.slides.first(), (0, 1), (1, 1))) for _ in range(2)
    ]
    assert ([reply.status_code for reply in replies], track.batches.count()) == ([200, 400], 1)


def test_ordinary_viewing_is_recorded_only_while_an_admin_has_it_on(case, cast, as_user):
    slide, client, switch = (
        case.slides.first(),
        as_user(cast.expert),
        reverse("viewing", args=[case.project_id]),
    )

    def is_recorded():
        announced = "data-record-to" in client.get(reverse("slide", args=[slide.pk])).text
        assert (
            send(client, slide, batch(slide, (0, 50), (4, 50), visit=uuid4().int % 2**50)).json()["closed"]
            != announced
        )
        return announced

    assert (is_recorded(), Track.objects.count()) == (False, 0)
    as_user(cast.admin).post(switch, {"record": "on"})
    assert is_recorded()
    assert is_recorded()
    as_user(cast.admin).post(switch)
    assert not is_recorded()
    assert [(each.sitting.name, each.seconds) for each in gathering.experts_viewing(slide)] == [("expert", 8)]


def test_a_study_shows_its_viewing_elsewhere_only_once_it_has_closed(case, cast, as_user):
    slide, study, expert = case.slides.first(), open_on([case], cast.expert), as_user(cast.expert)
    reading = readings.start_next(join(study, cast.reader))
    send(as_user(cast.reader), reading.track, batch(slide, (0, 50), (4, 50)))
    replay = reverse("replay-reading", args=[reading.pk])
    own_page = reverse("study-case-viewing", args=[reading.study_case_id]) + f"?slide={slide.pk}"
    assert (expert.get(replay).status_code, replay in expert.get(own_page).text) == (400, False)

    readings.save(reading, answer_to(reading, diagnosis=case.diagnosis.name), submit=True)
    assert (expert.get(replay).status_code, replay in expert.get(own_page).text) == (200, True)
    assert expert.get(reverse("replay", args=[reading.track_id])).status_code == 400
    assert gathering.viewings_of(slide) == []

    study.closed_at = timezone.now()
    study.save()
    assert [each.sitting.name for each in gathering.experts_viewing(slide)] == ["R01"]
    study.participants.update(withdrawn_at=timezone.now())
    assert (gathering.viewings_of(slide), expert.get(replay).status_code) == ([], 400)


def test_groups_are_set_side_by_side_and_only_right_experts_suggest_regions(case, cast, as_user):
    slide, study = case.slides.first(), open_on([case], cast.expert)
    wrong = case.project.diagnoses.get(name="Melanoma in situ")
    for user, x, answer in [(cast.reader, 200, case.diagnosis), (cast.outsider, 500, wrong)]:
        reading = readings.start_next(join(study, user))
        send(as_user(user), reading.track, batch(slide, (0, x), (4, x)))
        readings.save(reading, answer_to(reading, diagnosis=answer.name), submit=True)
    case.project.studies.update(closed_at=timezone.now())
    # The teacher's preview is in no group.
    for user in (cast.trainee, cast.expert):
        attempt = attempts.start(courses.offer_case(case, cast.expert), user)
        send(as_user(user), attempt.track, batch(slide, (0, 800), (4, 800)))
        attempts.answer(attempt, wrong.pk, None)
    page = as_user(cast.expert).get(reverse("slide-viewing", args=[slide.pk])).context
    assert [name for _, name in page["shown"]] == ["Right answers (1)", "Wrong answers (2)"]
    assert {"Experts (2)", "Trainees (1)"} < {name for _, name in page["choices"]}
    assert [each["outline"].bounds for each in page["suggestions"]] == [(100, 0, 300, 100)]


def test_an_independent_reader_sees_nobodys_viewing_until_they_submit(case, cast):
    slide = case.slides.first()
    reader, colleague = Expert(slide, "blinded"), Expert(slide, "colleague")
    ordinary.set_tracking(case.project, True)
    colleague.assign(reader, colleague)
    send(colleague.client, slide, batch(slide, (0, 50), (4, 50)))
    urls = [reverse("slide-viewing", args=[slide.pk]), reverse("replay", args=[Track.objects.get().pk])]
    listing = reverse("viewing", args=[case.project_id])

    def seen():
        return [reader.client.get(url).status_code for url in urls], case.name in reader.client.get(
            listing
        ).text

    assert seen() == ([403, 403], False)
    reader.submit()
    assert seen() == ([200, 200], True)
    assert gathering.experts_viewing(slide) == []


def test_a_look_in_the_workbench_goes_with_its_slide_but_an_answers_viewing_keeps_it(case, cast, as_user):
    client, (first, second) = as_user(cast.expert), case.slides.all()
    ordinary.set_tracking(case.project, True)
    send(client, first, batch(first, (0, 50), (4, 50)))
    send(client, second, batch(second, (0, 50), (3, 50), visit=2))
    assert [each.seconds for each in gathering.viewings_of(first)] == [4]
    remove_slide(first)
    assert [each.seconds for each in gathering.viewings_of(second)] == [3]
    assert list(Track.objects.values_list("event_count", "total_seconds")) == [(2, 3)]
    remove_slide(second)
    assert not Track.objects.exists()

    answered = add_case(case.project).slides.get()
    track = Track.objects.create(project=case.project, case=answered.case, user=cast.expert)
    send(client, track, batch(answered, (0, 50), (4, 50)))
    move_slide(answered, case)
    with pytest.raises(UserError, match="its viewing is part of"):
        remove_slide(answered)

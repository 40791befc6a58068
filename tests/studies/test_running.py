from collections import Counter
from datetime import timedelta

import pytest
from django.http import Http404
from django.urls import reverse
from hypothesis import given
from hypothesis import strategies as st

from annotations import reviewing
from annotations.models import Shape
from annotations.operations import add_in_bulk
from annotations.opinions import save_opinion
from slides.diagnoses.starting import IN_SITU, MODERATE, NEVUS, SEVERE, T1A
from slides.regrouping import move_slide
from slides.removing import remove_case, remove_slide
from studies.models import Reading
from studies.running import aiding, allocation, designing, enrolling, readings
from studies.running.progress import standing_of
from studies.tidy import tidy_readings
from tests.inference.stored_predictions import store_prediction
from tests.studies.running import (
    BACKGROUND,
    BOX,
    add_case,
    answer_to,
    draft_of,
    join,
    open_on,
    predict_alike,
    read_next,
)
from tests.test_bad_requests import ODD_VALUES
from tutoring import attempts, courses
from workspace import accounts
from workspace.access import Action, allowed
from workspace.errors import UserError
from workspace.models import Role, User

JSON = "application/json"


def newcomers(count):
    return [User.objects.create(username=f"Reader {number}") for number in range(count)]


def order_of(participant, round_number=1):
    return list(participant.readings.filter(round=round_number).values_list("study_case__case", flat=True))


@given(st.lists(st.sampled_from("abcd"), max_size=60), st.integers(1, 7), st.integers(0, 99))
def test_sets_differ_by_at_most_one_in_size_and_in_every_class(classes, count, seed):
    sets = allocation.deal(dict(enumerate(classes)), count, seed)
    for kinds in ("abcd", *"abcd"):
        sizes = Counter(number for case, number in sets.items() if classes[case] in kinds)
        sizes = [sizes[number] for number in range(1, count + 1)]
        assert max(sizes) - min(sizes) <= 1


def test_readers_fill_the_sets_evenly_and_the_seed_fixes_each_ones_order(project):
    cases = [add_case(project, name) for name in [NEVUS, T1A] * 8]
    users, orders = newcomers(4), []
    for seed in (7, 7, 8):
        study = open_on(cases, set_count=2, seed=seed)
        assert set(Counter(study.cases.values_list("set_number", "category")).values()) == {4}
        readers = [join(study, user) for user in users]
        assert [reader.set_number for reader in readers] == [1, 2, 1, 2]
        orders.append([order_of(reader) for reader in readers])
        designing.close(study)
    assert orders[0] == orders[1] != orders[2]
    first, _, third, _ = orders[0]
    assert first != third and set(first) == set(third)


def test_a_draw_takes_so_many_of_each_class_and_says_what_it_left_out(project, cast, as_user):
    for name in [NEVUS] * 3 + [SEVERE, IN_SITU, IN_SITU, T1A, "Basal cell carcinoma"]:
        add_case(project, name)
    study = designing.create(project, cast.expert, title="Draw", scheme="four")
    url = reverse("api-study-cases", args=[study.pk])
    added = as_user(cast.expert).post(url, {"matching": {}, "each": 2}, JSON).json()
    assert added == {"added": 5, "left_out": {"The reference has no class in the study's scheme": 1}}
    assert Counter(designing.plan(study).categories.values()) == {"MMD": 2, "MIS": 2, "T1a": 1}


@pytest.mark.parametrize(
    ("scheme", "correct"), [("diagnosis", [True, False, False]), ("four", [True, True, False])]
)
def test_the_study_chooses_whether_the_name_or_the_class_must_match(project, scheme, correct):
    study = open_on([add_case(project, IN_SITU)], scheme=scheme)
    for user, name in zip(newcomers(3), [IN_SITU, SEVERE, "Dermatitis"], strict=True):
        read_next(join(study, user), diagnosis=name)
    assert [row.correct for row in tidy_readings(study)] == correct


def test_a_class_that_the_list_leaves_open_comes_from_the_experts_and_from_each_reader(project, cast):
    case = add_case(project, MODERATE)
    with pytest.raises(UserError, match="no class"):
        draft_of([case], scheme="mpath_2")
    save_opinion(cast.expert, case, {"diagnosis": case.diagnosis, "scheme": "2", "mpath_class": "II"})
    study = open_on([case], scheme="mpath_2")
    for user, numeral in zip(newcomers(2), ["I", "II"], strict=True):
        read_next(join(study, user), diagnosis=f"{MODERATE} (class {numeral})")
    assert [row.correct for row in tidy_readings(study)] == [False, True]


def test_the_reference_and_the_design_are_frozen_at_the_opening(project, cast):
    case = add_case(project, IN_SITU)
    slide = case.slides.get()
    add_in_bulk(slide, None, [Shape(uid=slide.pk, kind=Shape.Kind.ROI, geometry=BOX)])
    study = open_on([case], scheme="four")
    project.diagnoses.filter(name=IN_SITU).update(name="Renamed", mpath_1="V")
    slide.shapes.update(deleted=True)
    reading = read_next(join(study, cast.reader))
    [row] = tidy_readings(study)
    assert (row.reference, row.reference_category, row.correct) == (IN_SITU, "MIS", True)
    assert reading.track.rois == {str(slide.pk): [BOX]}
    with pytest.raises(UserError, match="fixed"):
        designing.change(study, {"scheme": "diagnosis"})
    with pytest.raises(UserError, match="fixed"):
        designing.remove_cases(study, [case.pk])


def test_a_case_cannot_be_taken_from_under_a_study(project):
    case, other = add_case(project, slides=2), add_case(project)
    study, slide = open_on([case]), case.slides.first()
    with pytest.raises(UserError, match="reader studies"):
        remove_case(case)
    with pytest.raises(UserError, match="being read in a study"):
        move_slide(slide, other)
    designing.close(study)
    move_slide(slide, other)
    with pytest.raises(UserError, match="part of the study"):
        remove_slide(slide)


def test_a_draft_is_kept_and_a_submitted_reading_is_complete_and_final(project, cast, as_user):
    questions = [{"text": "Ulcer?", "choices": ["Yes", "No"], "required": True}]
    reader = join(open_on([add_case(project), add_case(project)], questions=questions), cast.reader)
    client, next_url = as_user(cast.reader), reverse("api-next-reading", args=[reader.pk])
    reading = Reading.objects.get(pk=client.post(next_url).json()["id"])
    draft, submit = (reverse(name, args=[reading.pk]) for name in ("api-study-reading", "api-submit-reading"))
    assert client.post(draft, {"confidence": 2}, JSON).status_code == 204
    resumed = client.post(next_url).json()
    assert (resumed["id"], resumed["draft"]["confidence"]) == (str(reading.pk), 2)

    whole = answer_to(reading, answers=["No"])
    for fault, problem in [
        ({"diagnosis": ""}, "Choose a diagnosis"),
        ({"diagnosis": "Gout"}, "study's list"),
        ({"confidence": None}, "how sure"),
        ({"rois": {}}, "Mark the region"),
        ({"rois": {"elsewhere": [BOX]}}, "not in this case"),
        ({"rois": {reading.study_case.slides[0]: [{"type": "Point", "coordinates": [1, 1]}]}}, "polygon"),
        ({"answers": []}, "Ulcer?"),
        ({"answers": ["Maybe"]}, "one of its choices"),
    ]:
        assert problem in client.post(submit, whole | fault, JSON).json()["detail"]
    assert [client.post(submit, whole, JSON).status_code for _ in range(2)] == [204, 204]
    for url in (draft, submit):
        assert "final" in client.post(url, whole | {"confidence": 1}, JSON).json()["detail"]
    assert [(row.confidence, row.answers) for row in tidy_readings(reader.study)] == [(3, ["No"])]
    assert client.post(next_url).json()["position"] == 2


def test_round_two_waits_for_the_readers_own_washout_and_has_another_order(project, cast):
    cases = [add_case(project) for _ in range(4)]
    reader = join(open_on(cases, design="repeat", washout_days=14, seed=1), cast.reader)
    last = [read_next(reader) for _ in cases][-1]
    assert standing_of(reader).resumes_at == last.submitted_at + timedelta(days=14)
    assert readings.start_next(reader) is None
    early = reader.readings.filter(round=2)[0]
    with pytest.raises(UserError, match="in order"):
        readings.save(early, answer_to(early), submit=True)
    assert not any(allowed(cast.reader, Action.VIEW_SLIDE, slide) for slide in project.slides.all())
    reader.readings.filter(round=1).update(submitted_at=last.submitted_at - timedelta(days=14))
    assert readings.start_next(reader).round == 2
    assert order_of(reader, 2) != order_of(reader) and set(order_of(reader, 2)) == set(order_of(reader))


def test_the_aided_arm_is_counterbalanced_and_only_on_patients_new_to_the_model(project):
    trained, *cases = [add_case(project, name) for name in [NEVUS, NEVUS, NEVUS, T1A, T1A]]
    store_prediction(cases[0].slides.get())
    version, study = project.model_versions.get(), draft_of([trained, *cases], design="aided")
    slide = trained.slides.get()
    version.training_set = [
        {"patient": str(trained.patient_id), "slide": str(slide.pk), "split": "validation"}
    ]
    version.save()
    study = designing.change(study, {"aid": version.pk})
    assert designing.plan(study).unfit == {"The model learned from the patient": [trained]}
    with pytest.raises(UserError, match="cannot take part"):
        designing.open_study(study)
    designing.remove_cases(study, [trained.pk])
    with pytest.raises(UserError, match="Run the model"):
        designing.open_study(study)
    for case in cases[1:]:
        predict_alike(cases[0].slides.get(), case.slides.get())
    study = designing.open_study(study)
    first, *others = newcomers(3)
    leaving = join(study, first)
    join(study, others[0])
    enrolling.withdraw(leaving)
    join(study, others[1])
    aided = study.readings.filter(aided=True)
    for pair in [("participant", "study_case"), ("study_case", "round")]:
        assert list(Counter(aided.values_list(*pair)).values()) == [1] * 8
    assert (
        list(Counter(aided.values_list("participant", "round", "study_case__category")).values()) == [1] * 8
    )


def test_only_an_aided_reading_in_hand_opens_the_frozen_versions_tiles_and_no_others(project):
    case = add_case(project)
    slide = case.slides.get()
    other = store_prediction(slide)
    project.model_versions.update(number=2)
    frozen = store_prediction(slide)
    study = open_on([case], design="aided", aid=project.model_versions.get(number=1).pk)
    in_hand = [readings.start_next(join(study, user)) for user in newcomers(2)]
    unaided, aided = sorted(in_hand, key=lambda reading: reading.aided)

    def opened(reading):
        return {
            action
            for action in Action
            if action != Action.OWN and allowed(reading.participant.user, action, slide)
        }

    assert (opened(unaided), opened(aided)) == ({Action.VIEW_SLIDE}, {Action.VIEW_SLIDE, Action.VIEW_AID})
    assert aiding.open_layer(slide, f"{aided.pk}.{frozen}").format == "png"
    for key in (f"{aided.pk}.{other}", f"{unaided.pk}.{frozen}", f"x.{frozen}"):
        with pytest.raises(Http404):
            aiding.open_layer(slide, key)
    project.slides.update(mpp_x=0.25)
    with pytest.raises(UserError, match="has to be made again"):
        readings.start_next(aided.participant)
    with pytest.raises(UserError, match="has to be made again"):
        readings.describe(aided)
    assert not readings.describe(unaided)["aided"]


def test_whoever_set_or_met_a_reference_is_kept_off_it(project, cast):
    practised, judged, elsewhere, fresh = cases = [add_case(project) for _ in range(4)]
    attempt = attempts.start(courses.offer_case(practised, None), cast.trainee)
    attempts.answer(attempt, practised.diagnosis_id, 1)
    save_opinion(cast.trainee, judged, {"diagnosis": judged.diagnosis})
    join(open_on([elsewhere]), cast.trainee)
    study = open_on(cases)
    assert order_of(join(study, cast.trainee)) == [fresh.pk]
    with pytest.raises(UserError, match="already met every case"):
        join(open_on([practised]), cast.trainee)
    accounts.set_role(project, cast.expert, Role.READER)
    for insider in (cast.admin, cast.expert, accounts.operator()):
        with pytest.raises(UserError, match="shown you the references"):
            join(study, insider)


def test_a_reader_who_becomes_an_expert_reads_no_further(project, cast):
    reader = join(open_on([add_case(project), add_case(project)]), cast.reader)
    submitted = read_next(reader)
    readings.start_next(reader)
    accounts.set_role(project, cast.reader, Role.EXPERT)
    assert (list(reader.readings.all()), readings.start_next(reader)) == ([submitted], None)


def test_a_reader_cannot_practise_a_case_until_the_study_closes(project, cast, as_user):
    case, client = add_case(project), as_user(cast.trainee)
    start = reverse("api-start-attempt", args=[courses.offer_case(case, None).pk])
    study = open_on([case])
    read_next(join(study, cast.trainee))
    assert client.get(reverse("api-exercises", args=[project.pk])).json() == []
    assert client.post(start).status_code == 403
    designing.close(study)
    assert client.post(start).status_code == 200


def test_an_expert_who_reads_a_case_independently_cannot_look_it_up_in_a_study(project, cast, as_user):
    case = add_case(project)
    url = reverse("api-study-cases", args=[open_on([case]).pk])
    assert as_user(cast.expert).get(url).status_code == 200
    reviewing.assign(project, [case], [cast.expert, cast.admin], independent=True)
    assert as_user(cast.expert).get(url).status_code == 403


def test_closing_ends_reading_and_withdrawing_takes_a_reader_out_of_the_results(project, cast):
    study = open_on([add_case(project), add_case(project)])
    stays, leaves = (join(study, user) for user in newcomers(2))
    for reader in (stays, leaves):
        read_next(reader)
    enrolling.withdraw(leaves)
    unfinished = readings.start_next(stays)
    designing.close(study)
    with pytest.raises(UserError, match="closed"):
        readings.save(unfinished, answer_to(unfinished), submit=True)
    assert [row.reader for row in tidy_readings(study)] == [str(stays)]
    assert not allowed(stays.user, Action.VIEW_SLIDE, unfinished.study_case.case.slides.get())
    with pytest.raises(UserError, match="is kept"):
        designing.delete(study)


def test_the_link_needs_consent_and_stops_working_when_replaced(project, cast, client, as_user):
    study = open_on([add_case(project)], cast.admin)
    link = enrolling.link_path(study)
    form = {"username": "Ada", "password1": "long enough 1", "password2": "long enough 1"}
    form |= {"level": "trainee", "years": 0, "certified": "no"}
    assert "required" in client.post(link, form).text
    assert not User.objects.filter(username="Ada").exists()
    assert client.post(link, form | {"consent": "on"}).status_code == 302
    reader = study.participants.get()
    assert (reader.years, reader.certified, reader.user.memberships.get().role) == (0, False, "reader")

    renew, joining = (reverse(name, args=[study.pk]) for name in ("api-study-link", "api-join-study"))
    assert as_user(cast.expert).post(renew).status_code == 403
    new = as_user(cast.admin).post(renew).json()["url"]
    assert client.get(link).status_code == 404
    for url, consent, status in [(link, True, 400), (new, False, 400), (new, True, 200)]:
        body = {**BACKGROUND, "secret": url.split("/")[-2], "consent": consent}
        assert as_user(cast.reader).post(joining, body, JSON).status_code == status


def test_odd_json_in_a_design_or_a_reading_is_never_a_server_error(project, cast, as_user):
    case = add_case(project)
    draft, reading = draft_of([case]), readings.start_next(join(open_on([case]), cast.reader))
    slide = reading.study_case.slides[0]
    design = ['{"seed": ODD}', '{"aid": ODD}', '{"questions": [ODD]}', '{"questions": [{"choices": ODD}]}']
    answer = ['{"rois": ODD}', '{"rois": {"SLIDE": [ODD]}}', '{"answers": [ODD]}', '{"confidence": ODD}']
    for user, method, url, bodies in [
        (cast.admin, "PATCH", reverse("api-study", args=[draft.pk]), design),
        (cast.admin, "POST", reverse("api-study-cases", args=[draft.pk]), ['{"matching": ODD}']),
        (cast.reader, "POST", reverse("api-study-reading", args=[reading.pk]), answer),
    ]:
        client = as_user(user)
        for text in (
            body.replace("ODD", odd).replace("SLIDE", slide) for body in bodies for odd in ODD_VALUES
        ):
            assert client.generic(method, url, text, JSON).status_code in (200, 204, 400), text

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotations.models import Review
from inference.evidence.cases import case_prediction
from inference.evidence.look_alikes import look_alikes
from inference.evidence.slide_calls import SlideCall, write_slide_call
from slides.models import Slide
from tests.inference.findings import diagnosed, leaning, store_empty_prediction, store_finding, store_version
from workspace import access


@pytest.fixture
def version(project):
    return store_version(project)


def predicted(version, reference, call, share=0.7, **options):
    case = diagnosed(version.project, reference)
    store_finding(version, case.slides.get(), leaning(call, share), **options)
    return case


def blind(user, case):
    review = Review.objects.create(project=case.project, case=case, independent=True)
    review.assignments.create(project=case.project, user=user)


def evidence(client, case):
    return client.get(f"/api/slides/{case.slides.order_by('name').first().pk}/evidence/")


def listed(client, project, sort):
    return client.get(f"/api/projects/{project.pk}/cases/", {"sort": sort}).json()["results"]


def test_a_case_takes_its_most_severe_slide_and_says_what_it_has_not_read(version, admin):
    case = diagnosed(version.project, "T1a", slides=3)
    mild, severe, _ = case.slides.order_by("name")
    store_finding(version, mild, leaning("MMD", 0.99), leaning("MIS"), unlike_training=True)
    store_finding(version, severe, [0, 0.45, 0.5, 0.05], close_call=True)
    [card] = evidence(admin, case).json()["models"]
    assert (card["call"], card["synthetic"]) == ("Case: Invasive, pT1a", True)
    assert [each["value"] for each in card["probabilities"]] == [0, 0.45, 0.5, 0.05]
    assert [each["probabilities"][0]["value"] for each in card["slices"]] == pytest.approx([0.99, 0.1])
    assert "unlike what the model learned" in card["doubts"][0]
    assert "between “Invasive, pT1a” and “Severe atypia / in situ”" in card["doubts"][1]
    assert card["notes"] == [
        f"The most severe slice is on another slide, “{severe.name}”.",
        "It has not read 1 slide of this case.",
    ]
    [row] = listed(admin, version.project, "")
    assert (
        row["predicted"].items() >= {"code": "T1a", "uncertain": True, "unread": 1, "differs": False}.items()
    )


def test_the_card_says_when_the_model_learned_from_the_patient(project, admin):
    known, new = diagnosed(project, "MIS"), diagnosed(project, "MIS")
    version = store_version(project, learned=[known])
    for case in (known, new):
        store_finding(version, case.slides.get(), leaning("MIS"))
    assert "learned from this patient" in evidence(admin, known).json()["models"][0]["notes"][0]
    assert evidence(admin, new).json()["models"][0]["notes"] == []


def test_a_corrected_scale_withdraws_the_call(version, admin):
    case = predicted(version, "MIS", "MIS")
    case.slides.update(mpp_x=0.25)
    [card] = evidence(admin, case).json()["models"]
    assert (card["call"], card["can_predict"], case_prediction(case)) == (None, True, None)
    assert listed(admin, version.project, "-predicted")[0]["predicted"] is None


def test_any_model_that_stores_a_call_on_the_slide_gets_a_card(project, admin):
    case = diagnosed(project, "MIS")
    prediction = store_empty_prediction(store_version(project, kind="segmentation"), case.slides.get())
    assert evidence(admin, case).json()["models"] == []
    write_slide_call(prediction.folder, SlideCall([0.1, 0.2, 0.3, 0.4], 2, [(0, 0, 9, 9)]))
    [card] = evidence(admin, case).json()["models"]
    assert (card["call"], card["notes"]) == (
        "Slide: Invasive, pT1a",
        ["These probabilities are not calibrated."],
    )


def test_look_alikes_are_other_patients_diagnosed_cases_closest_first(version, project):
    own, sibling, copy, undiagnosed = (predicted(version, "MIS", "MIS") for _ in range(4))
    far, near, near_again = (
        predicted(version, code, "MIS", embedding=(1, tilt))
        for code, tilt in [("T1a", 3), ("MMD", 1), ("MMD", 2)]
    )
    slide = own.slides.get()
    project.cases.filter(pk=sibling.pk).update(patient=own.patient)
    project.cases.filter(pk=near_again.pk).update(patient=near.patient)
    project.cases.filter(pk=undiagnosed.pk).update(diagnosis=None)
    Slide.objects.filter(case=copy).update(fingerprint=slide.fingerprint)
    found = look_alikes(slide, project.cases.all())
    assert [each.slide.case for each in found] == [near, far]
    assert found[0].similarity == pytest.approx(0.5**0.5, abs=1e-3)
    assert [each.slide.case for each in look_alikes(slide, project.cases.all(), of_class="T1a")] == [far]


def test_the_case_list_sorts_by_severity_and_by_disagreement_with_blanks_last(version, project, admin):
    right, under, over = (
        predicted(version, *pair) for pair in [("T1b", "T1b"), ("T1b", "MMD"), ("MMD", "MIS")]
    )
    surely_over, blank = predicted(version, "MIS", "T1a", 0.97), diagnosed(project, "MIS")

    def order(sort):
        return [project.cases.get(pk=row["id"]) for row in listed(admin, project, sort)]

    assert order("-predicted") == [right, surely_over, over, under, blank]
    assert order("predicted") == [under, over, surely_over, right, blank]
    assert order("-disagreement") == [under, over, surely_over, right, blank]
    page = admin.get(f"/projects/{project.pk}/cases/?sort=-disagreement").text
    assert page.count('badge bad">Differs') == 3
    assert "Trained on synthetic slides" in page


def test_without_a_model_those_sorts_go_by_name(project, admin):
    names = sorted(diagnosed(project, "MIS").name for _ in range(2))
    assert sorted(row["name"] for row in listed(admin, project, "disagreement")) == names


def test_the_case_list_takes_no_more_queries_for_more_cases(version, admin):
    counts = []
    for _ in range(2):
        for _ in range(3):
            predicted(version, "MIS", "T1a")
        with CaptureQueriesContext(connection) as queries:
            listed(admin, version.project, "-disagreement")
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_a_blinded_expert_learns_nothing_of_the_case_from_any_side(version, project, cast, as_user, admin):
    hidden, other = predicted(version, "MMD", "T1b"), predicted(version, "MIS", "MIS")
    blind(cast.expert, hidden)
    expert = as_user(cast.expert)
    assert evidence(expert, hidden).status_code == 403
    assert 'id="evidence"' not in expert.get(f"/slides/{hidden.slides.get().pk}/").text
    assert evidence(expert, other).json()["models"][0]["similar"] == []
    assert [each["case"] for each in evidence(admin, other).json()["models"][0]["similar"]] == [hidden.name]
    for sort in ("predicted", "-predicted", "disagreement", "-disagreement"):
        last = listed(expert, project, sort)[-1]
        assert (last["name"], last["predicted"]) == (hidden.name, None)


def test_a_trainee_who_may_see_overlays_still_gets_no_other_cases(version, cast, as_user, monkeypatch):
    monkeypatch.setattr(access, "_grants", [lambda user, role, action, target: action == "view_prediction"])
    assert evidence(as_user(cast.trainee), predicted(version, "MIS", "MIS")).status_code == 403

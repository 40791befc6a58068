from types import SimpleNamespace
from uuid import uuid4

import pytest
import shapely
from django.urls import reverse

from annotations.blinding import is_blinded
from annotations.label_editing import remove_label
from annotations.opinions import opinion_of
from annotations.shapes import expert_marks, reference_rois
from slides.sheets.importing import import_sheet
from tests.annotations.exchanging import blank_slide
from tests.annotations.readers import Expert
from workspace import accounts
from workspace.errors import UserError

MODERATE = "Dysplastic nevus, moderate atypia"


@pytest.fixture
def team(slide):
    return SimpleNamespace(a=Expert(slide, "a"), b=Expert(slide, "b"), lead=Expert(slide, "lead", "admin"))


def taught(slide):
    """For each label's code, the area or the number of points that would train."""
    found = {}
    for mark in expert_marks(slide):
        found.setdefault(mark.label.code, []).append(mark.outline)
    return {code: shapely.union_all(each).area or len(each) for code, each in found.items()}


def stage(expert):
    [case] = expert.call("get", "api-cases", expert.slide.project)["results"]
    return case["statuses"][-1]


def test_an_opinion_takes_its_class_from_the_list_and_leaves_the_reference_alone(team, slide):
    def classed(opinion):
        return opinion["scheme"], opinion["mpath_class"]

    assert classed(team.a.diagnose("Melanoma in situ", comment="Lentiginous", confidence=3)) == ("2", "II")
    assert classed(team.a.diagnose(scheme="1")) == ("1", "III")
    assert classed(team.a.diagnose(mpath_class="IV")) == classed(team.a.diagnose(confidence=2)) == ("1", "IV")
    assert opinion_of(team.a.user, slide.case).class_title == "MPATH-Dx 1 class IV"
    assert "has no class V" in team.a.diagnose(scheme="2", mpath_class="V", status=400)["detail"]
    other = team.a.diagnose("Basal cell carcinoma")
    assert (classed(other), other["comment"]) == (("", ""), "Lentiginous")
    team.a.diagnose(mpath_class="I", status=400)
    team.a.diagnose(diagnosis=accounts.create_project("Other").diagnoses.first().pk, status=400)
    assert opinion_of(team.b.user, slide.case) is None
    assert team.a.call("get", "api-case", slide.case)["diagnosis"] is None


def test_moderate_atypia_cannot_be_submitted_until_its_class_is_chosen(team):
    team.lead.assign(team.a)
    assert team.a.diagnose(MODERATE)["mpath_class"] == ""
    assert "I or II" in team.a.submit(status=400)["detail"]
    team.a.diagnose(mpath_class="II")
    assert team.a.submit()["state"] == "submitted"


def test_assigned_work_is_used_only_while_it_is_approved(team, slide):
    team.a.draw("EP", 0, 0, 10, 10)
    team.lead.assign(team.a, independent=False)
    team.a.draw("DE", 0, 20, 10, 40)
    team.a.draw("ROI", 0, 0, 50, 50)

    def state():
        return stage(team.lead), set(taught(slide)), reference_rois(slide).count()

    assert state() == ("assigned", {"EP"}, 0)
    team.lead.call("post", "api-approve", team.a.assignment, status=400)
    team.a.submit()
    assert state() == ("submitted", {"EP"}, 0)
    team.a.call("post", "api-approve", team.a.assignment, status=403)
    team.b.call("post", "api-approve", team.a.assignment)
    assert state() == ("approved", {"EP", "DE"}, 1)
    team.b.call("post", "api-return", team.a.assignment, {"reason": " "}, status=400)
    team.b.call("post", "api-return", team.a.assignment, {"reason": "Too deep"})
    assert state() == ("returned", {"EP"}, 0)
    assert "Too deep" in team.a.client.get(reverse("review", args=[slide.project_id])).text


def test_the_only_expert_may_approve_their_own_work(slide):
    alone = Expert(slide, "alone")
    alone.assign(alone, independent=False)
    alone.submit()
    assert alone.call("post", "api-approve", alone.assignment)["state"] == "approved"


def test_assigning_is_all_or_nothing_and_only_to_experts(team, slide):
    team.lead.assign(team.a, Expert(slide, "learner", "trainee"), status=400)
    team.lead.assign(status=400)
    assert not slide.project.reviews.exists()
    assert team.lead.assign(team.a) == team.lead.assign(team.a, team.b) == {"assigned": 1}
    for expert in (team.a, team.b):
        team.lead.call("delete", "api-assignment", expert.assignment)
    assert not slide.project.reviews.exists()


@pytest.mark.parametrize("leaves", ["is taken off", "is removed", "becomes a trainee"])
def test_an_expert_who_leaves_blocks_nothing_and_their_unsubmitted_work_is_never_used(team, slide, leaves):
    team.lead.assign(team.a, team.b)
    team.a.draw("EP", 0, 0, 10, 10)
    team.b.draw("DE", 0, 20, 10, 40)
    team.b.draw("ROI", 0, 0, 50, 50)
    team.a.submit()
    assert "waits for b" in team.lead.settle(status=400)["detail"]
    if leaves == "is taken off":
        team.lead.call("delete", "api-assignment", team.b.assignment)
    elif leaves == "is removed":
        accounts.remove_member(team.b.user.memberships.get())
    else:
        accounts.set_role(slide.project, team.b.user, "trainee")
    assert (stage(team.lead), taught(slide), reference_rois(slide).count()) == ("read", {}, 0)
    assert "only reading" in team.a.settle(status=400)["detail"]
    team.lead.settle()
    assert (stage(team.lead), taught(slide), reference_rois(slide).count()) == ("adjudicated", {"EP": 100}, 0)


def test_work_is_not_returned_to_someone_who_has_left(team):
    team.lead.assign(team.a)
    team.a.submit()
    accounts.remove_member(team.a.user.memberships.get())
    team.lead.call("post", "api-return", team.a.assignment, {"reason": "Again"}, 400)
    team.lead.settle()


def test_a_blinded_admin_can_change_nothing_of_others_nor_lift_their_blinding(team, slide):
    older = team.b.draw("EP", 0, 0, 10, 10)
    team.lead.assign(team.lead, team.a)
    theirs, own = team.a.draw("DE", 0, 0, 10, 10), team.lead.draw("DE", 0, 0, 10, 10)
    team.a.submit()
    for editor, shape in ((team.lead, older), (team.lead, theirs), (team.a, own), (team.b, own)):
        editor.change(shape, None, status=(200, 400))
    assert [(shape.version, shape.latest) for shape in slide.shapes.all()] == [(1, True)] * 3
    assert team.lead.change(own, None)["shapes"][0]["deleted"]
    team.lead.call("patch", "api-case", slide.case, {"diagnosis": None}, 403)
    team.lead.call("post", "api-import-cases", slide.project, status=403)
    team.lead.call("delete", "api-diagnosis", slide.project.diagnoses.last(), status=403)
    team.lead.call("delete", "api-case", slide.case, status=(400, 403))
    team.lead.call("post", "api-offer-case", slide.case, status=403)
    team.lead.call("post", "api-approve", team.a.assignment, status=400)
    team.lead.call("post", "api-consensus", slide.case, status=403)
    team.lead.call("delete", "api-assignment", team.lead.assignment, status=403)
    team.lead.call("post", "api-move-slide", slide, {"name": "Elsewhere"}, 400)
    team.lead.assign(team.lead, independent=False, status=400)
    assert is_blinded(team.lead.user, slide.case_id)


def test_editing_a_case_while_blinded_neither_shows_nor_clears_its_reference(team, slide):
    reference = slide.project.diagnoses.first()
    team.lead.call("patch", "api-case", slide.case, {"diagnosis": reference.pk})
    team.lead.assign(team.a)
    assert (
        team.a.call("patch", "api-case", slide.case, {"site": "Back", "patient": "P2"})["diagnosis"] is None
    )
    assert slide.project.cases.get().diagnosis == reference


def test_agreement_stays_as_first_submitted_whatever_is_changed_after_seeing_the_others(team, slide):
    team.lead.assign(team.a, team.b)
    team.a.draw("EP", 0, 0, 20, 10)
    shape = team.b.draw("EP", 10, 0, 30, 10)
    team.b.diagnose("Melanoma in situ")
    team.a.submit(), team.b.submit()
    before = team.lead.readings()
    assert before["slides"][0]["agreement"][0]["scores"][0]["dice"] == 0.5

    team.b.change(shape, None)
    team.b.draw("EP", 0, 0, 20, 10)
    team.b.diagnose("Blue nevus")
    team.b.submit()
    before["slides"][0]["unsubmitted_shapes"] = 1
    assert team.lead.readings() == before

    team.lead.call("post", "api-return", team.b.assignment, {"reason": "Look again"})
    team.b.submit()
    after = team.lead.readings()
    assert after["slides"][0]["agreement"] == before["slides"][0]["agreement"]
    assert [after["readers"][1][when]["name"] for when in ("blind", "corrected")] == [
        "Melanoma in situ",
        "Blue nevus",
    ]
    assert "have changed" in team.lead.settle(basis=before["basis"], status=400)["detail"]
    team.lead.settle()
    assert taught(slide) == {"EP": 200}


def test_the_consensus_is_what_trains_and_teaches(team, slide):
    team.lead.draw("BG", 0, 200, 10, 210)
    team.lead.assign(team.a, team.b)
    for expert, nest, shift in ((team.a, "DMN-M", 0), (team.b, "DMN-N", 1)):
        expert.draw(nest, 0, 0, 10, 10)
        expert.draw(nest, 20, 0, 40, 10)
        expert.draw("MIT", 100 + shift, 100)
    team.a.draw("DE", 0, 0, 5, 20)
    team.b.draw("BG", 0, 300, 10, 310)
    erased = team.a.draw("EP", 0, 50, 10, 60)
    kept = team.a.draw("ROI", 0, 0, 50, 50)
    team.b.draw("ROI", 0, 0, 60, 60)
    team.a.submit(), team.b.submit()
    team.a.change(erased, None)
    team.a.draw("COR", 0, 70, 10, 80)
    assert (taught(slide), reference_rois(slide).count()) == ({}, 0)

    readings = team.lead.readings()
    large, small, *lone = readings["slides"][0]["disputes"]
    assert (large["area_mm2"], small["area_mm2"], len(lone)) == (pytest.approx(2e-4), pytest.approx(1e-4), 2)
    melanoma, diagnosis = str(slide.project.labels.get(code="DMN-M").pk), slide.project.diagnoses.first()
    team.lead.settle(rulings={"nothing": None}, status=400)
    team.lead.settle(rulings={lone[0]["key"]: melanoma}, status=400)
    team.lead.settle(kept_rois=[erased], status=400)
    team.a.settle(
        diagnosis=diagnosis.pk,
        rulings={large["key"]: melanoma, lone[0]["key"]: None},
        kept_rois=[kept],
        drawn_rois=[{"slide": slide.pk, "geometry": shapely.geometry.mapping(shapely.box(0, 0, 7, 7))}],
    )
    assert taught(slide) == {"BG": 100, "DMN-M": 200, "DE": 50, "EP": 100, "MIT": 1}
    assert sorted(roi.outline.area for roi in reference_rois(slide)) == [49, 2500]
    assert slide.project.cases.get().diagnosis == diagnosis

    team.lead.settle(status=400)
    team.b.draw("COR", 0, 70, 10, 80)
    assert taught(slide)["COR"] == 100
    [then], [now] = readings["slides"], team.lead.readings()["slides"]
    assert (now["shapes"], now["agreement"]) == (then["shapes"], then["agreement"])
    assert [dispute["outcome"] for dispute in now["disputes"]][:3] == [melanoma, None, None]


def measure(expert, kind, *lines, **details):
    geometry = shapely.MultiLineString(lines) if kind == "breslow" else shapely.LineString(*lines)
    uid = uuid4()
    expert.change(uid, {"kind": kind, "geometry": shapely.geometry.mapping(geometry), "details": details})
    return uid


def test_the_adjudicator_chooses_among_the_measurements_and_states_the_ulceration(team, slide):
    def values(expert=team.lead, **stated):
        return expert.call("patch" if stated else "get", "api-measurements", slide.case, stated or None)

    team.lead.assign(team.a, team.b)
    depths, gaps = [], []
    for expert, depth, gap, ulcer in ((team.a, 700, 500, "absent"), (team.b, 1200, 200, "present")):
        depths.append(measure(expert, "breslow", [(0, 0), (600, 0)], [(300, 0), (300, depth)]))
        gaps.append(measure(expert, "margin", [(0, 0), (gap, 0)], margin="deep", disease="invasive"))
        assert values(expert, ulceration=ulcer)["warnings"] == []
        expert.submit()
    team.a.change(depths[0], None)
    measure(team.b, "breslow", [(0, 0), (600, 0)], [(300, 0), (300, 3000)])
    assert "no consensus yet" in values()["warnings"][-1]

    readings = team.lead.readings()
    offered = [(one["source"], one["text"]) for one in readings["slides"][0]["measurements"]]
    assert offered == [(0, "0.7 mm"), (0, "0.5 mm"), (1, "1.2 mm"), (1, "0.2 mm")]
    assert readings["ulceration"] == {"a": "absent", "b": "present"}
    assert "kept_measurements" in team.lead.settle(status=400)["detail"]
    team.lead.settle(kept_measurements=[uuid4()], status=400)
    team.lead.settle(kept_measurements=[depths[0], gaps[0]], ulceration="absent")
    after = values()
    assert [one["text"] for one in after["thicknesses"] + after["clearances"]] == ["0.7 mm", "0.5 mm"]
    assert (after["t_category"], after["warnings"]) == ("T1a", ["b stated that ulceration is present."])
    kept = [one["kept"] for one in team.lead.readings()["slides"][0]["measurements"]]
    assert kept == [True, True, False, False]


def test_a_sheet_cannot_take_a_slide_out_of_an_open_reading(team, slide):
    def regroup(*rows):
        return import_sheet(slide.project, "\n".join(["slide,case", *rows]).encode())

    blank_slide(slide.project, name="Level 2")
    assert regroup(f"{slide.name},S1", "Level 2,S1").imported
    slide.refresh_from_db()
    team.lead.assign(team.a, team.b)
    [refusal] = regroup("Level 2,S2").obstacles
    assert "“S1” is being read independently" in str(refusal)
    assert regroup(f"{slide.name},Renamed", "Level 2,Renamed").imported
    assert [is_blinded(team.a.user, each.case_id) for each in slide.project.slides.all()] == [True, True]
    team.a.submit(), team.b.submit(), team.lead.settle()
    assert regroup("Level 2,S2").imported


def test_a_label_that_a_frozen_reading_has_cannot_be_removed(team, slide):
    scar, slip = (slide.project.labels.create(name=name, colour="#123456") for name in ("Scar", "Slip"))
    team.lead.assign(team.a)
    team.a.change(team.a.draw("EP", 0, 0, 10, 10, label=slip.pk), None)
    mark = team.a.draw("EP", 0, 0, 10, 10, label=scar.pk)
    team.a.submit()
    team.a.change(mark, None)
    with pytest.raises(UserError, match="submitted independent readings have it"):
        remove_label(scar, from_history=True)
    remove_label(slip, from_history=True)
    assert [shape["label"] for shape in team.lead.readings()["slides"][0]["shapes"][0]] == [str(scar.pk)]

import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from slides.diagnoses import starting as s
from slides.diagnoses.classes import Entry, complete_classes, read_numeral
from slides.diagnoses.matching import Matcher
from slides.synthetic.diagnosis import CLASS_OF
from workspace.errors import UserError

MATCHER = Matcher(s.STARTING_LIST)
UNDERSTOOD = {
    s.NEVUS: ["naevus", "Compound melanocytic naevus", "intra-dermal nevus", "junctional nevus, no atypia"],
    s.MILD: ["mildly dysplastic nevus", "NAEVUS WITH MILD DYSPLASIA", "compound dysplastic nevus (mild)"],
    s.MODERATE: ["Moderately atypical junctional melanocytic nevus", "DN, mod"],
    s.SEVERE: ["severely dysplastic naevus", "severe atypia"],
    s.IN_SITU: [
        "MIS",
        "lentigo maligna",
        "in-situ melanoma",
        "Melanoma in situ, lentigo maligna type",
        "Tis",
    ],
    s.T1A: ["pT1a", "T1a melanoma", "lentigo maligna melanoma pT1a", "SSM, pT 1a, no ulceration"],
    s.T1B: ["pT1b", "melanoma, T2a", "Nodular melanoma, ulcerated (pT4b)", "invasive melanoma pT3"],
    "Basal cell carcinoma": ["BCC", "bcc, nodular and infiltrative", "Basal cell carcinoma (BCC)"],
    "Seborrhoeic keratosis": ["Seb K", "seb. k.", "irritated seborrheic keratosis"],
    "Squamous cell carcinoma": ["SCC, well-differentiated", "squamous cell ca"],
    "Squamous cell carcinoma in situ": ["Bowen\u2019s disease", "in situ SCC"],
}
NOT_GUESSED = """
no evidence of melanoma; cannot exclude melanoma in situ; ?BCC; BCC?; nevus vs melanoma; melanoma;
malignant melanoma; invasive melanoma; lentigo maligna melanoma; LMM; melanoma pT1; dysplastic nevus; MMD;
mild to moderate atypia; no residual BCC; BCC negative; BCC (-); r/o SCC; BCC/SCC; BCC and SCC; SCC pT2; T2;
melanoma in situ and invasive; melanoma pT1a, ulcerated;
<T2a; at least pT1a; pT1a pT1b; non-melanoma; lentigo;
melanoma arising in a nevus; metastatic melanoma; atypical blue nevus; AK, SCC; nevus, MIS; not normal"""


@pytest.mark.parametrize("name", UNDERSTOOD)
def test_names_are_understood_as_pathologists_type_them(name):
    found = {text: getattr(MATCHER.match(text).entry, "name", None) for text in UNDERSTOOD[name]}
    assert found == dict.fromkeys(UNDERSTOOD[name], name)


def test_negations_hedges_and_open_terms_are_never_guessed():
    assert [text for text in NOT_GUESSED.split(";") if MATCHER.match(text.strip()).entry] == []


def test_lentigo_maligna_melanoma_can_only_be_invasive():
    assert [entry.name for entry in MATCHER.match("lentigo maligna melanoma").candidates] == [s.T1A, s.T1B]


@given(st.sampled_from(s.STARTING_LIST), st.sampled_from(["no {}", "{}?", "{} vs scar", "favour {}", "? {}"]))
def test_no_diagnosis_survives_a_hedge(entry, hedge):
    assert all(MATCHER.match(hedge.format(text)).entry is None for text in (entry.name, *entry.synonyms))


@given(st.text(max_size=40))
def test_any_text_gets_a_diagnosis_or_a_reason(text):
    match = MATCHER.match(text)
    assert bool(match.entry) != bool(match.reason)


def test_word_order_counts_in_a_synonym_with_a_negation():
    matcher = Matcher([Entry("Nevus", ("nevus, not melanoma",))])
    assert matcher.match("Naevus not melanoma").entry
    assert not matcher.match("melanoma, not nevus").entry


def test_the_starting_list_obeys_the_rules_of_the_list_and_names_the_synthetic_slides():
    for entry in s.STARTING_LIST:
        assert Matcher(other for other in s.STARTING_LIST if other != entry).checked(entry) == entry
    assert set(CLASS_OF) <= {entry.name for entry in s.STARTING_LIST}


def test_numerals_are_read_with_the_scheme_that_they_state():
    texts = ["III", "class 3", "3.0", "MPATH-Dx 2", "MPATH-Dx 2.0 class II", "pT1a"]
    assert [*map(read_numeral, texts)] == [*[("", "III")] * 3, ("", "II"), ("2", "II"), None]


def test_the_other_schemes_class_is_filled_in_only_where_it_follows():
    assert complete_classes("IV", "") == complete_classes("", "III") == ("IV", "III")
    assert complete_classes("II", "") == ("II", "")
    assert complete_classes("", "II") == ("", "II")
    with pytest.raises(UserError, match="class III is class II in"):
        complete_classes("III", "III")


def test_the_matcher_and_the_planner_import_no_django():
    code = "import sys, slides.sheets.planning; sys.exit('django' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.fixture
def api(as_user, cast):
    client = as_user(cast.expert)
    return lambda method, url, **body: getattr(client, method)(url, body, content_type="application/json")


def test_a_diagnosis_is_added_changed_and_removed(api, project):
    url = f"/api/projects/{project.pk}/diagnoses/"
    added = api("post", url, name=" Spitz  nevus", melanocytic=True, mpath_1="I").json()
    assert (added["name"], added["mpath_2"]) == ("Spitz nevus", "I")
    changed = api("patch", f"/api/diagnoses/{added['id']}/", synonyms=["Spitz", "spitz"]).json()
    assert (len(changed["synonyms"]), changed["mpath_1"]) == (1, "I")
    assert api("delete", f"/api/diagnoses/{added['id']}/").status_code == 204
    assert not project.diagnoses.filter(name="Spitz nevus").exists()


@pytest.mark.parametrize(
    ("body", "refusal"),
    [
        ({"synonyms": ["bcc"]}, "already means “Basal cell carcinoma”"),
        ({"name": "keratosis, seborrheic"}, "already means"),
        ({"mpath_1": "I"}, "Only a melanocytic"),
        ({"melanocytic": True, "mpath_1": "V", "mpath_2": "I"}, "not class I"),
        ({"melanocytic": True, "mpath_2": "V"}, "has no class V"),
        ({"synonyms": ["class 3"]}, "depends on the MPATH-Dx scheme"),
    ],
)
def test_a_diagnosis_that_contradicts_the_list_is_refused(api, project, body, refusal):
    response = api("post", f"/api/projects/{project.pk}/diagnoses/", **{"name": "Poroma", **body})
    assert response.status_code == 400
    assert refusal in response.json()["detail"]


def test_a_diagnosis_in_use_cannot_be_removed(api, project):
    scar = project.diagnoses.get(name="Scar")
    project.cases.create(name="A", patient=project.patients.create(code="A"), diagnosis=scar)
    assert "used by 1 case" in api("delete", f"/api/diagnoses/{scar.pk}/").json()["detail"]
    assert project.cases.get().diagnosis == scar

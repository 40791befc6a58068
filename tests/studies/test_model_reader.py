import pytest

from tests.inference.findings import diagnosed, diagnosis_of, leaning, store_finding, store_version
from tests.studies.running import join, open_on, read_next


def results(client, study):
    return client.get(f"/api/studies/{study.pk}/results/").json()


@pytest.mark.parametrize("scheme", ["diagnosis", "four", "mpath_1"])
def test_the_model_reads_beside_the_readers_on_patients_that_it_never_learned_from(
    project, cast, as_user, scheme
):
    admin = as_user(cast.admin)
    learned, right, wrong = (diagnosed(project, code) for code in ("MIS", "T1a", "MIS"))
    half_read = diagnosed(project, "MIS", slides=2)
    study = open_on([learned, right, wrong, half_read], scheme=scheme, consent="Yes")
    reader = join(study, cast.reader)
    for _ in range(4):
        read_next(reader, diagnosis=diagnosis_of(project, "MIS").name)
    before = results(admin, study)
    assert before.pop("model_reader") is None

    version = store_version(project, learned=[learned])
    for case, call in [(learned, "MIS"), (right, "T1a"), (wrong, "T1b"), (half_read, "MIS")]:
        store_finding(version, case.slides.first(), leaning(call))
    after = results(admin, study)
    model = after.pop("model_reader")
    assert after == before
    assert (model["cases"], model["left_out"]) == (2, {"learned": 1, "unpredicted": 1})
    tallies = [[row[name] for name in ("label", "under", "same", "over")] for row in model["accuracy"]]
    assert tallies == [["Readers", 1, 1, 0], ["The model", 0, 1, 1]]
    assert model["accuracy"][1]["kappa"]["value"] == pytest.approx(1 / 3)
    assert "Trained on synthetic slides" in admin.get(f"/studies/{study.pk}/results/").text

    admin.post(f"/studies/{study.pk}/results/model/")
    assert [entry.slide for entry in version.batch.all()] == [half_read.slides.last()]

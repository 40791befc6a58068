import io

from django.urls import reverse
from PIL import Image

from slides.diagnoses.starting import NEVUS
from studies.running import aiding, designing, readings
from tests.studies.running import draft_of, join
from workspace.jobs import wait


def test_a_draft_runs_its_trained_model_and_the_aided_reader_gets_that_overlay(
    project, slide, another_slide, mark, train, cast, as_user
):
    unseen = another_slide("Unseen", fingerprint="another file")
    mark(slide)
    version = train()
    project.cases.update(diagnosis=project.diagnoses.get(name=NEVUS))
    study = draft_of([slide.case, unseen.case], cast.expert, design="aided", aid=version.pk)
    assert [each.case_id for each in study.cases.all()] == [unseen.case_id]
    assert designing.plan(study).problems == ["Run the model on the study's slides."]

    as_user(cast.expert).post(reverse("api-predict-study", args=[study.pk]))
    wait(version.batch.get().job)
    study = designing.open_study(study)
    in_hand = [readings.start_next(join(study, user)) for user in (cast.reader, cast.trainee)]
    [reading] = [each for each in in_hand if each.aided]
    found = as_user(reading.participant.user).get(f"/api/study-readings/{reading.pk}/overlays/1/").json()
    [overlay] = found["overlays"]
    assert len(overlay["layers"]) > 1
    for layer in overlay["layers"]:
        key = layer["dzi_url"].removeprefix(f"/tiles/{unseen.pk}/{aiding.PREFIX}-").removesuffix(".dzi")
        assert Image.open(io.BytesIO(aiding.open_layer(unseen, key).tile(7, 0, 0))).getbbox()

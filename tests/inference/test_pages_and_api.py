from uuid import uuid4

from workspace.jobs import run_queued

SEGMENTATION = {"kind": "segmentation"}


def post(client, url, **body):
    return client.post(url, SEGMENTATION | body, content_type="application/json")


def test_retraining_answers_with_one_job_however_often_it_is_pressed(admin, project, slide, mark):
    url = f"/api/projects/{project.pk}/train/"
    refused = post(admin, url)
    assert refused.status_code == 400
    assert "Nothing is marked yet" in refused.json()["detail"]
    mark(slide)
    for bad in ({"kind": "astrology"}, {"length": "forever"}, {"slide": str(uuid4())}, {"slide": 7.5}):
        assert post(admin, url, **bad).status_code == 400
    first, second = post(admin, url, slide=str(slide.pk), length="quick"), post(admin, url)
    assert (first.status_code, second.status_code) == (202, 202)
    assert first.json()["id"] == second.json()["id"] == str(project.jobs.get().pk)


def test_overlays_come_newest_first_and_name_no_patient(admin, slide, mark, train):
    url = f"/api/slides/{slide.pk}/predictions/"
    assert admin.get(url).json() == {"can_predict": False, "overlays": [], "unfinished": []}
    assert "no segmentation model yet" in post(admin, url).json()["detail"]
    train(slide=mark(slide))
    assert not admin.get(url).json()["can_predict"]
    train()
    assert admin.get(url).json()["can_predict"]
    assert post(admin, url).status_code == 202
    run_queued()

    answer = admin.get(url)
    newest, oldest = answer.json()["overlays"]
    prediction = slide.predictions.get(version__number=2)
    classes, *_ = newest.pop("layers")
    described = {"id": str(prediction.pk), "title": "Segmentation, version 2", "synthetic": True}
    assert newest == described | {"on_request": False}
    assert classes == {
        "title": "Classes",
        "continuous": False,
        "dzi_url": f"/tiles/{slide.pk}/prediction-{prediction.pk}.dzi",
        "width": -(-slide.width // 4) * 4,
        "legend": [{"name": "Epidermis", "colour": "#0072b2"}, {"name": "Dermis", "colour": "#009e73"}],
    }
    assert oldest["title"] == "Segmentation, version 1"
    assert "Doe" not in answer.text


def test_correcting_the_scale_withdraws_a_prediction(admin, slide, mark, train):
    train(slide=mark(slide))
    slide.mpp_x = slide.mpp_y = 0.5
    slide.save()
    url = f"/api/slides/{slide.pk}/predictions/"
    assert admin.get(url).json() == {"can_predict": True, "overlays": [], "unfinished": []}
    post(admin, url)
    run_queued()
    assert len(admin.get(url).json()["overlays"]) == 1


def test_an_empty_page_says_what_to_do(admin, project):
    assert "paint a few strokes" in admin.get(f"/projects/{project.pk}/models/").text


def test_looking_at_the_page_says_what_is_missing_and_places_nobody(
    admin, cast, as_user, project, slide, mark, toy
):
    project.labels.filter(code="COR").update(name="<b>Keratin</b>")
    mark(slide)
    url = f"/projects/{project.pk}/models/"
    page = admin.get(url).text
    assert "will not be found: &lt;b&gt;Keratin&lt;/b&gt;" in page
    assert "Train</button>" in page
    assert "Train</button>" not in as_user(cast.expert).get(url).text
    assert project.patients.get().split == ""


def test_an_admin_trains_rolls_back_and_predicts_every_slide_from_the_page(
    admin, project, slide, mark, toy, train
):
    mark(slide)
    first, url = train(), f"/projects/{project.pk}/models/"
    admin.post(url, SEGMENTATION | {"length": ""})
    run_queued()
    page = admin.get(url).text
    assert page.count("Trained on synthetic slides") == 3
    assert "no held-out score" in page

    admin.post(f"/models/{first.pk}/make-current/")
    versions = admin.get(f"/api{url}").json()
    assert [(each["number"], each["current"]) for each in versions] == [(2, False), (1, True)]
    admin.post(f"/models/{first.pk}/predict-all/")
    run_queued()
    assert slide.predictions.get().version == first
    assert "Predict every slide" not in admin.get(url).text
    assert admin.post(f"/api/models/{versions[0]['id']}/make-current/").json()["current"]

import numpy as np
import pytest
from django.urls import reverse

from studies.models import Track
from studies.simulating import simulate
from studies.tidy import tidy_readings


def test_a_simulated_study_has_the_size_asked_for_and_its_planted_effect(project, django_assert_num_queries):
    study = simulate(project, readers=6, cases=24, sets=2, readings=65, events=3001, effect=3)
    with django_assert_num_queries(3):
        rows = tidy_readings(study)
    tracks = Track.objects.filter(reading__study=study).in_bulk()
    assert (len(rows), sum(track.event_count for track in tracks.values())) == (65, 3001)
    assert len({row.reader for row in rows}) == 6
    for reading in study.readings.exclude(track=None):
        planted = (reading.submitted_at - reading.started_at).total_seconds()
        assert tracks[reading.track_id].total_seconds == pytest.approx(planted, abs=0.01)
    seconds = {
        right: [tracks[r.track].total_seconds for r in rows if r.correct is right] for right in (True, False)
    }
    assert np.mean(seconds[True]) > 1.3 * np.mean(seconds[False])


def test_a_simulated_study_says_so_and_can_be_deleted_with_its_tracks(project, cast, as_user):
    study, client = simulate(project, readers=2, cases=2, sets=1, design="aided"), as_user(cast.admin)
    for url in (reverse("studies", args=[project.pk]), reverse("study", args=[study.pk])):
        assert "Simulated readers" in client.get(url).text
    assert client.get(reverse("api-study", args=[study.pk])).json()["origin"] == "simulated"
    assert client.delete(reverse("api-study", args=[study.pk])).status_code == 204
    assert not Track.objects.exists()

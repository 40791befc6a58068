import random
from uuid import uuid4

import pytest
from django.urls import reverse

from annotations import history, operations
from annotations.changes import Change
from annotations.models import Review, Shape
from annotations.shapes import standing_shapes
from annotations.sockets import read_presence
from workspace.errors import UserError


def dot(note, **state):
    return {"geometry": {"type": "Point", "coordinates": [5, 5]}, "note": note, **state}


def edit(slide, user, uid, state):
    head = slide.shapes.filter(uid=uid, latest=True).first()
    return operations.apply(slide, user, uuid4(), [Change(uid, head and head.operation_id, state)])


def notes(slide):
    return dict(standing_shapes().filter(slide=slide).values_list("uid", "note"))


@pytest.mark.parametrize("seed", range(3))
def test_any_earlier_state_can_be_seen_and_restored(slide, cast, seed):
    chance, uids, states = random.Random(seed), [uuid4() for _ in range(4)], [{}]
    for step in range(40):
        target = chance.randrange(len(states))
        if chance.random() < 0.3 and states[target] != states[-1]:
            history.restore(slide, cast.admin, uuid4(), target)
            assert notes(slide) == states[target]
        else:
            edit(
                slide, cast.expert, chance.choice(uids), chance.choice([None, dot(f"{step}"), dot(f"{step}")])
            )
        states.append(notes(slide))
    for sequence, state in enumerate(states):
        assert dict(history.versions_at(slide.shapes.all(), sequence).values_list("uid", "note")) == state


def test_taking_back_an_import_spares_what_was_edited_since(slide, cast):
    uids = [uuid4() for _ in range(3)]
    imported = operations.add_in_bulk(slide, cast.expert, [Shape(uid=uid, **dot("imported")) for uid in uids])
    edit(slide, cast.expert, uids[0], dot("corrected"))
    request = uuid4()
    for _ in range(2):
        history.take_back(slide, cast.admin, request, imported.sequence)
    assert notes(slide) == {uids[0]: "corrected"}
    with pytest.raises(UserError, match="change nothing"):
        history.take_back(slide, cast.admin, uuid4(), imported.sequence)


def test_history_says_who_did_what(slide, project, cast, as_user):
    uid, label = uuid4(), project.labels.get(code="MIT").pk
    for user, state in [
        (cast.expert, dot("", label_id=label)),
        (cast.admin, dot("a", label_id=label)),
        (cast.admin, None),
    ]:
        edit(slide, user, uid, state)
    entries = as_user(cast.expert).get(reverse("api-history", args=[slide.pk])).json()
    assert [(entry["author"], entry["summary"]) for entry in entries] == [
        ("admin", "Deleted 1 Mitosis"),
        ("admin", "Changed 1 Mitosis"),
        ("expert", "Added 1 Mitosis"),
    ]


def test_a_shape_whose_label_was_removed_meanwhile_is_kept(slide, cast):
    assert edit(slide, cast.expert, uuid4(), dot("kept", label_id=uuid4())).conflicts
    assert list(notes(slide).values()) == ["kept"]


def test_an_independent_reader_neither_sees_nor_alters_anothers_work(slide, project, cast, as_user):
    theirs, mine = uuid4(), uuid4()
    edit(slide, cast.admin, theirs, dot("theirs"))
    slide.comments.create(project=project, user=cast.admin, shape=theirs, text="theirs")
    review = Review.objects.create(project=project, case=slide.case, independent=True)
    review.assignments.create(project=project, user=cast.expert)
    edit(slide, cast.expert, theirs, None)
    edit(slide, cast.expert, mine, dot("mine"))
    client = as_user(cast.expert)
    for name in ["api-history", "api-past-shapes", "api-comments"]:
        text = client.get(reverse(name, args=[slide.pk]), {"at": 9}).text
        assert "theirs" not in text and "admin" not in text
    history.restore(slide, cast.expert, uuid4(), 0)
    assert notes(slide) == {theirs: "theirs"}


def test_a_comment_sent_twice_is_stored_once(slide, cast, as_user):
    url, client = reverse("api-comments", args=[slide.pk]), as_user(cast.expert)
    comment = {"id": uuid4(), "shape": uuid4(), "text": "Pagetoid?"}
    for _ in range(2):
        client.post(url, comment, "application/json")
    assert [(each["author"], each["text"]) for each in client.get(url).json()] == [("expert", "Pagetoid?")]


@pytest.mark.parametrize(
    "text", ["", "[]", "[" * 999, '{"view": [1], "pointer": []}', '{"view": [NaN,0,0,0,0,0], "pointer": []}']
)
def test_malformed_presence_is_not_passed_on(text):
    assert read_presence(text) is None

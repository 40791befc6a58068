import sqlite3
from datetime import timedelta

import pytest
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from workspace import accounts
from workspace.errors import UserError
from workspace.models import Role, SignInLink, User

NEWCOMER = {"username": "New Trainee", "password1": "rete ridges 42", "password2": "rete ridges 42"}


def is_signed_in(client):
    return client.get(reverse("api-projects")).status_code == 200


def test_the_operator_has_no_password(db):
    assert not accounts.operator().has_usable_password()


def test_a_sign_in_link_works_once(cast):
    url = accounts.sign_in_url(cast.expert)
    first, second = Client(), Client()
    first.get(url)
    assert "has been used" in second.get(url).text
    assert (is_signed_in(first), is_signed_in(second)) == (True, False)


def test_a_sign_in_link_expires(cast, client):
    url = accounts.sign_in_url(cast.expert)
    SignInLink.objects.update(created_at=timezone.now() - timedelta(days=8))
    client.get(url)
    assert not is_signed_in(client)


def test_an_invitation_lets_one_person_join_and_sign_in_later(project, cast, client):
    path = accounts.invitation_path(project, Role.TRAINEE, cast.expert)
    Client().post(path, NEWCOMER)
    assert project.memberships.get(user__username="New Trainee").role == Role.TRAINEE
    assert Client().post(path, {**NEWCOMER, "username": "Second"}).status_code == 404
    client.post(reverse("sign-in"), {"username": "new trainee", "password": "rete ridges 42"})
    assert is_signed_in(client)


@pytest.mark.parametrize("name", ["Expert", "operator"])
def test_an_invitation_cannot_take_over_a_name(project, cast, name):
    response = Client().post(
        accounts.invitation_path(project, Role.TRAINEE, cast.admin), {**NEWCOMER, "username": name}
    )
    assert response.context["form"].errors.keys() == {"username"}
    assert project.invitations.count() == 1


def test_opening_ones_own_invitation_leaves_it_unused(project, cast, as_user):
    as_user(cast.admin).post(accounts.invitation_path(project, Role.TRAINEE, cast.admin))
    assert project.invitations.count() == 1
    assert cast.admin.memberships.get().role == Role.ADMIN


def test_experts_invite_trainees_only(project, cast, as_user):
    url, client = reverse("api-invitations", args=[project.pk]), as_user(cast.expert)
    statuses = {
        role: client.post(url, {"role": role}, "application/json").status_code for role in Role.values
    }
    assert statuses == {"admin": 403, "expert": 403, "reader": 403, "trainee": 201}


def test_a_demoted_admin_cannot_come_back_by_their_own_invitation(project, cast, client):
    path = accounts.invitation_path(project, Role.ADMIN, cast.admin)
    accounts.set_role(project, cast.admin, Role.READER)
    assert client.get(path).status_code == 404


def test_an_expert_who_becomes_a_reader_keeps_no_way_in_as_a_trainee(project, cast, client):
    path = accounts.invitation_path(project, Role.TRAINEE, cast.expert)
    accounts.set_role(project, cast.expert, Role.READER)
    assert client.get(path).status_code == 404


def test_a_token_works_until_it_is_revoked(cast, as_user):
    owner = as_user(cast.expert)
    token = owner.post(reverse("account"), {"task": "token"}).context["new_token"]
    script = Client(headers={"Authorization": f"Token {token}"})
    revoke = {"task": "revoke", "token": cast.expert.tokens.get().pk}
    as_user(cast.admin).post(reverse("account"), revoke)
    assert is_signed_in(script)
    owner.post(reverse("account"), revoke)
    assert not is_signed_in(script)


def test_add_user_cannot_hand_out_the_operators_account(db):
    with pytest.raises(UserError, match="server's own"):
        accounts.find_or_create_user("Operator")
    assert not User.objects.exists()


def test_project_names_differ_by_more_than_letter_case(project):
    with pytest.raises(UserError, match="already a project"):
        accounts.create_project(" skin ")


def test_names_are_shown_as_text(cast, as_user):
    accounts.create_project("<script>alert(1)</script>", cast.admin)
    assert "&lt;script&gt;alert" in as_user(cast.admin).get(reverse("projects")).text


@pytest.mark.parametrize(
    ("body", "cause"), [("[" * 100_000, "nested"), (" " * 2**26, "larger")], ids=["deep", "big"]
)
def test_oversized_json_is_refused(cast, as_user, body, cause):
    response = as_user(cast.admin).post(reverse("api-projects"), body, "application/json")
    assert (response.status_code, cause in response.json()["detail"]) == (400, True)


@pytest.mark.parametrize("code", [sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_SHMSIZE])
def test_signing_in_on_a_full_disk_names_the_cause(db, monkeypatch, code):
    def fail(secret):
        error = sqlite3.OperationalError()
        error.sqlite_errorcode = code
        raise error

    monkeypatch.setattr(accounts, "use_sign_in_link", fail)
    response = Client(raise_request_exception=False).get(reverse("sign-in-link", args=["any"]))
    assert (response.status_code, "disk is full" in response.text) == (507, True)

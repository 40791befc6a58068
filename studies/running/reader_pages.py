from typing import Any
from uuid import UUID

from django import forms
from django.contrib.auth import login
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from studies.models import Participant, Reading, Study
from studies.running import blinding, enrolling, readings
from studies.running.progress import standings
from workspace.access import Action
from workspace.errors import UserError
from workspace.forms import JoinForm
from workspace.guards import PageRequest, page
from workspace.models import Project, User


class BackgroundForm(forms.Form):
    level = forms.ChoiceField(label="Your position", choices=[("", "Choose…"), *Participant.Level.choices])
    years = forms.IntegerField(
        label="Years of experience in reading skin biopsies", min_value=0, max_value=enrolling.MAX_YEARS
    )
    certified = forms.TypedChoiceField(
        label="Board certified or fellowship trained in dermatopathology",
        choices=[("", "Choose…"), ("yes", "Yes"), ("no", "No")],
        coerce=lambda choice: choice == "yes",
    )
    consent = forms.BooleanField(label="I have read the above, and agree to take part")


@require_http_methods(["GET", "POST"])
def join(request: HttpRequest, study_id: UUID, secret: str) -> HttpResponse:
    """The link is the guard: it needs no account."""
    study = Study.objects.filter(pk=study_id).first()
    if study is None or not enrolling.admits(study, secret):
        return render(request, "problem.html", {"problem": enrolling.LINK_SPENT}, status=404)
    known = request.user if isinstance(request.user, User) else None
    if known and study.participants.filter(user=known).exists():
        return redirect("my-studies", study.project_id)
    posted = request.POST if request.method == "POST" else None
    account, background = JoinForm(posted), BackgroundForm(posted)
    account.fields["username"].widget.attrs["autofocus"] = False
    if background.is_valid() and (known or account.is_valid()):
        stated = {name: background.cleaned_data[name] for name in ("level", "years", "certified")}
        try:
            with transaction.atomic():
                user = known or account.save()
                enrolling.join(study, user, **stated)
        except UserError as error:
            background.add_error(None, str(error))
        else:
            login(request, user)
            return redirect("my-studies", study.project_id)
    cases, sets = study.cases.count(), study.set_count
    context = {
        "study": study,
        "account": account,
        "background": background,
        "insider": known and blinding.is_insider(known, study.project_id),
        "cases_each": -(-cases // sets),
    }
    return render(request, "studies/join.html", context)


@page(Project, GET=Action.ENTER)
def my_studies(request: PageRequest, project: Project) -> HttpResponse:
    mine = project.participants.filter(user=request.user).order_by("-created_at")
    return render(request, "studies/mine.html", {"standings": standings(mine)})


@page(Participant, POST=Action.OWN)
def next_reading(request: PageRequest, participant: Participant) -> HttpResponse:
    if reading := readings.start_next(participant):
        return redirect("study-reading", reading.pk)
    return redirect("my-studies", participant.project_id)


@page(Participant, POST=Action.OWN)
def withdraw(request: PageRequest, participant: Participant) -> HttpResponse:
    enrolling.withdraw(participant)
    return redirect("my-studies", participant.project_id)


@page(Reading, GET=Action.OWN)
def reading(request: PageRequest, reading: Reading) -> HttpResponse:
    if reading.submitted_at or reading.study.closed_at:
        return redirect("my-studies", reading.project_id)
    context: dict[str, Any] = {
        "described": readings.describe(reading),
        "participant": reading.participant_id,
        "rounds": reading.study.rounds,
        "diagnoses": [
            {"pk": option["name"], "name": option["name"], "melanocytic": option["melanocytic"]}
            for option in reading.study.diagnoses
        ],
        "confidences": Reading.Confidence.choices,
    }
    response = render(request, "studies/reading.html", context)
    # Going back must not show a submitted case again.
    response["Cache-Control"] = "no-store"
    return response

"""Importing an earlier study. The page keeps the files, so that they can be sent again with a choice made."""

import shutil
from uuid import uuid4

from django import forms
from django.http import HttpResponse, JsonResponse
from django.shortcuts import render

from annotations.transfers import new_folder
from slides.calibration import read_mpp
from studies.importing.job import import_uploaded_study
from studies.schemes import Scheme
from workspace import jobs
from workspace.access import Action
from workspace.bodies import SIGNED_IN_BYTES
from workspace.errors import UserError
from workspace.guards import PageRequest, page
from workspace.models import Project

# Django's own limit. A zip holds more.
MOST_FILES = 100
# These take seconds, and should not wait behind a training.
QUICK_BYTES = 10 * 2**20


class ImportForm(forms.Form):
    title = forms.CharField(label="Name of the study", max_length=200)
    scheme = forms.ChoiceField(
        label="A reading is correct when it gives",
        choices=[("", "What the sheet's diagnoses suggest"), *Scheme.choices()],
        required=False,
    )
    time_unit = forms.ChoiceField(
        label="Times in the logs are in",
        choices=[("", "What the headings say"), ("s", "Seconds"), ("ms", "Milliseconds")],
        required=False,
    )
    mpp = forms.CharField(label="Microns per pixel, for slides that are not here", required=False)

    def clean_mpp(self) -> float | None:
        try:
            return read_mpp(self.cleaned_data["mpp"]) if self.cleaned_data["mpp"] else None
        except UserError as error:
            raise forms.ValidationError(str(error)) from None


@page(Project, GET=Action.TEACH, POST=Action.TEACH)
def import_study(request: PageRequest, project: Project) -> HttpResponse:
    if request.method == "GET":
        context = {
            "form": ImportForm(label_suffix=""),
            "most_files": MOST_FILES,
            "most_bytes": SIGNED_IN_BYTES,
        }
        return render(request, "viewing/import_study.html", context)
    form, uploads = ImportForm(request.POST), request.FILES.getlist("files")
    if not form.is_valid() or not uploads:
        problems = [f"{form[name].label}: {errors[0]}" for name, errors in form.errors.items()]
        return JsonResponse({"detail": next(iter(problems), "Choose the study's files first.")}, status=400)
    key = uuid4()
    folder = new_folder(key)
    for at, upload in enumerate(uploads):
        # Each in a folder of its own, since two may have one name. Django has taken any path off it.
        (folder / f"{at:03}").mkdir()
        with (folder / f"{at:03}" / str(upload.name)).open("wb") as file:
            shutil.copyfileobj(upload, file)
    title, choices = form.cleaned_data.pop("title"), form.cleaned_data
    job = jobs.submit(
        import_uploaded_study,
        project,
        "Import a study",
        user=request.user,
        queue=jobs.Queue.QUICK if sum(upload.size or 0 for upload in uploads) < QUICK_BYTES else None,
        upload=key,
        title=title,
        choices=choices,
    )
    return JsonResponse({"job": job.pk})

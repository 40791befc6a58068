"""Taking a model to another installation, and bringing one in."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

from django.conf import settings
from django.db import transaction

from annotations.labels import label_named
from annotations.models import Label
from inference.archives import ModelArchive, write_archive
from inference.catalogue import KINDS
from inference.kinds.base import Category, Kind
from inference.lineage import with_upstream
from inference.manifests import Manifest
from inference.models import ModelVersion
from inference.storage import move_into_place
from inference.versions import make_current, next_number, versions_of
from workspace.errors import UserError
from workspace.models import Project, User


def export_version(version: ModelVersion, out: IO[bytes]) -> None:
    manifest = dict(Manifest(version).data)
    lineage = {pk for each in with_upstream(version) for pk in [str(each.pk), *each.upstream]}
    manifest["upstream"] = sorted(lineage)
    if Path(encoder := manifest["settings"]["encoder"]).is_absolute():
        # A path tells of this machine and its users.
        manifest["settings"]["encoder"] = Path(encoder).name
    write_archive(out, manifest, version.folder)


def import_version(project: Project, file: IO[bytes], user: User | None = None) -> ModelVersion:
    """It becomes current only where there is no other, since nothing here has checked it."""
    archive = ModelArchive(file)
    manifest = Manifest(data=archive.manifest)
    if not manifest.is_valid():
        parts = ", ".join(manifest.errors)
        raise UserError(f"The description of this model is damaged ({parts}). Export it again.")
    fields = dict(manifest.data)
    if fields["kind"] not in KINDS:
        raise UserError(
            f"This is a “{fields['kind']}” model, which this release of skinapp does not have. "
            "Bring both installations to the same release."
        )
    with TemporaryDirectory(dir=settings.HOME, prefix="importing-model-") as scratch:
        folder = Path(scratch, "model")
        archive.unpack(folder)
        with transaction.atomic():
            number = next_number(project, fields["kind"])
            first = not versions_of(project).filter(kind=fields["kind"], current=True).exists()
            classes, notes = _adopt_classes(project, KINDS[fields["kind"]], fields["classes"])
            version = project.model_versions.create(
                **fields | {"classes": classes},
                number=number,
                trained_by=user,
                imported=True,
                training_set=[],
                notes=notes,
                verdict="Made current unchecked: the project had no model of this kind."
                if first
                else "Not made current: it has not been checked on this project's patients.",
            )
            move_into_place(folder, version)
            if first:
                make_current(version)
    return version


def _adopt_classes(
    project: Project, kind: Kind[Any], foreign: Sequence[Category]
) -> tuple[list[Category], list[str]]:
    """The classes in the same order and nesting, with the project's ids, names and colours."""
    ours, notes, added = kind.classes(project), [], []
    adopted: dict[str, Category] = {}
    for each in foreign:
        if match := _match(each, ours):
            if match["name"] != each["name"]:
                notes.append(f"Its class “{each['name']}” is this project's “{match['name']}”.")
            adopted[each["id"]] = each | {"id": match["id"], "name": match["name"], "colour": match["colour"]}
        elif kind.label_kind:
            label = label_named(project, each["name"], kind.label_kind, each["colour"])
            if label.kind != kind.label_kind:
                raise UserError(
                    f"The model finds “{each['name']}” as {kind.label_kind}s, and this project's label of "
                    f"that name is for {label.kind}s. Rename the label, and import the model again."
                )
            if all(known["id"] != str(label.pk) for known in ours):
                added.append(each["id"])
                notes.append(f"The label “{label.name}” was added to the project for it.")
            adopted[each["id"]] = each | {"id": str(label.pk), "name": label.name, "colour": label.colour}
        else:
            adopted[each["id"]] = each.copy()
    if len({each["id"] for each in adopted.values()}) < len(foreign):
        raise UserError(
            "Two classes of this model match the same label of the project. Rename that label, and import "
            "the model again."
        )
    for key, each in adopted.items():
        if parent := each.get("parent"):
            each["parent"] = adopted[parent]["id"] if parent in adopted else ""
            if key in added:
                Label.objects.filter(pk=each["id"]).update(parent=each["parent"] or None)
    return list(adopted.values()), notes


def _match(foreign: Category, ours: Sequence[Category]) -> Category | None:
    """A built-in label is known by its code, whatever either side has renamed it to."""
    for key in ("id", "code", "name"):
        wanted = str(foreign.get(key, "")).casefold()
        if found := [each for each in ours if wanted and str(each.get(key, "")).casefold() == wanted]:
            return found[0]
    return None

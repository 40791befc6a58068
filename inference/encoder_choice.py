"""Lets any kind of model start from an encoder that the project pretrained. Its setting is `version:N`."""

import os
import re
from collections.abc import Sequence
from typing import Any

from inference.kinds.base import Kind, Settings
from inference.models import ModelVersion
from inference.versions import numbered_version, title_of, versions_of
from slides.models import H_AND_E
from workspace.errors import UserError
from workspace.models import Project

KIND = "encoder"
PREFIX = "version:"
STANDARD = "standard"


def choose_encoder(project: Project, kind: Kind[Any], last: ModelVersion | None, given: str | None) -> str:
    """`last` is the kind's last training. The project's own encoders outrank the operator's."""
    before = last.settings["encoder"] if last else kind.encoder
    standard = os.environ.get("SKINAPP_ENCODER") or (kind.encoder if before.startswith(PREFIX) else before)
    if given:
        encoder_version(project, given)
        return standard if given == STANDARD else given
    if kind.prefers_pretrained:
        stain = last.settings["stain"] if last else H_AND_E
        current = versions_of(project).filter(kind=KIND, current=True, settings__stain__iexact=stain).first()
        # One that the last training could have chosen, and did not, was turned down.
        if current and (not last or last.created_at < current.created_at):
            return f"{PREFIX}{current.number}"
    return before if before.startswith(PREFIX) else standard


def encoder_options(project: Project, kind: Kind[Any]) -> dict[str, str]:
    """What the page and the API offer. Only the command may name a folder or a download."""
    own = versions_of(project).filter(kind=KIND) if kind.encoder else ()
    return {STANDARD: "Standard, not pretrained on this project"} | {
        f"{PREFIX}{each.number}": title_of(each) + (" (synthetic)" if each.synthetic else "") for each in own
    }


def require_offered(project: Project, kind: Kind[Any], name: str | None) -> None:
    if name and name not in (options := encoder_options(project, kind)):
        raise UserError(f"For the encoder, choose one of: {', '.join(options)}.")


def encoder_version(project: Project, name: str) -> ModelVersion | None:
    if not name.startswith(PREFIX):
        return None
    if not re.fullmatch(r"[0-9]{1,9}", number := name.removeprefix(PREFIX)):
        raise UserError(f"Name one of the project's encoders by its number, such as {PREFIX}1.")
    return numbered_version(project, KIND, int(number))


def build_on(
    project: Project, kind: Kind[Any], settings: Settings
) -> tuple[Sequence[ModelVersion], Settings]:
    """All the versions upstream of a training, and its fit's settings, where the encoder is a folder."""
    upstream = kind.upstream(project, settings)
    if encoder := encoder_version(project, settings["encoder"]):
        return [*upstream, encoder], settings | {"encoder": str(encoder.folder)}
    return upstream, settings

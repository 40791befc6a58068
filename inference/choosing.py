"""The settings of a training, from what was asked for and what was used before."""

from collections.abc import Mapping, Sequence
from typing import Any

from inference.encoder_choice import choose_encoder
from inference.kinds.base import Choice, Kind, Settings
from inference.models import Length
from inference.versions import versions_of
from workspace.errors import UserError
from workspace.models import Project

MAX_STEPS = 1_000_000
MAX_SEED = 2**32 - 1


def choose_settings(project: Project, kind: Kind[Any], **given: Any) -> Settings:
    """What is given, then the last training's settings, then the defaults.

    The stain is empty unless it was given or used before, which leaves it to the survey.
    """
    chosen = Settings(
        length=Length.STANDARD, steps=kind.steps[Length.STANDARD], seed=0, encoder=kind.encoder, stain=""
    )
    if last := versions_of(project).filter(kind=kind.name, imported=False).first():
        chosen.update(last.settings)
    chosen["encoder"] = choose_encoder(project, kind, last, given.pop("encoder", None))
    given = {name: value for name, value in given.items() if value is not None}
    chosen.pop("choices", None)
    remembered = kind.remembered(last) if last else {}
    own = _own_choices(kind.choices(project), remembered, given.pop("choices", {}))
    if unknown := given.keys() - chosen.keys():
        raise TypeError(f"Unknown settings: {unknown}")
    if "steps" in given:
        given["length"] = ""
    elif "length" in given:
        if given["length"] not in kind.steps:
            raise UserError(f"The training length must be one of: {', '.join(kind.steps)}.")
        given["steps"] = kind.steps[given["length"]]
    chosen.update(given)  # type: ignore[typeddict-item]
    if not 1 <= chosen["steps"] <= MAX_STEPS:
        raise UserError(f"The number of steps must be from 1 to {MAX_STEPS:,}.")
    if not 0 <= chosen["seed"] <= MAX_SEED:
        raise UserError(f"The seed must be from 0 to {MAX_SEED:,}.")
    if own:
        chosen["choices"] = own
    return chosen


def _own_choices(
    choices: Sequence[Choice], remembered: Mapping[str, Any], given: Mapping[str, Any]
) -> dict[str, str | list[str]]:
    names = [choice.name for choice in choices]
    if given.keys() - names:
        known = f"only these settings of its own: {', '.join(names)}" if names else "no settings of its own"
        raise UserError(f"This kind of model has {known}.")
    chosen: dict[str, str | list[str]] = {}
    for choice in choices:
        value = _among_options(choice, given.get(choice.name, remembered.get(choice.name)))
        if value is None and choice.name in given:
            how_many = ("one or more" if choice.needed else "any") if choice.several else "one"
            raise UserError(f"For “{choice.label}”, choose {how_many} of: {', '.join(choice.options)}.")
        # A remembered option may no longer be on offer.
        chosen[choice.name] = choice.default if value is None else value
    return chosen


def _among_options(choice: Choice, value: Any) -> str | list[str] | None:
    """One option may come as itself or in a list, as forms and the command line send it."""
    values = value if isinstance(value, list) else [value]
    if not all(isinstance(each, str) and each in choice.options for each in values):
        return None
    if choice.several and (values or not choice.needed):
        return [option for option in choice.options if option in values]
    return str(values[0]) if len(values) == 1 else None

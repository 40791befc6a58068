"""A slide never changes its split, so a patient takes the one that their slides have."""

from collections.abc import Mapping

from workspace.errors import UserError

_WORDS = {"train": "training"}


def joined_split(patient: str, holders: Mapping[str, str]) -> str:
    """The patient's split. `holders` names a slide or a patient for each split that would meet in them."""
    placed = sorted(split for split in holders if split)
    if len(placed) > 1:
        held = " and ".join(f"“{holders[split]}” ({_WORDS.get(split, split)})" for split in placed)
        raise UserError(
            f"The patient “{patient}” would have {held}. Models are checked on other patients than "
            "they learn from, so these cannot be joined."
        )
    return placed[0] if placed else ""

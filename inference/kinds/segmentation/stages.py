"""Which networks a model has. It follows from the labels that are marked, and from their parents."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from annotations.overlaps import Ancestors, ancestors_of, counts_as

if TYPE_CHECKING:
    from inference.kinds.base import Category

NEST, NEVUS, MELANOMA = "DMN", "DMN-N", "DMN-M"


@dataclass(frozen=True)
class Stage:
    """A network that divides its parent's area among its options, which are ids of labels."""

    name: str
    options: Sequence[str]  # A U-Net of stage two has its parent first, for where there is no nest.
    parent: str = ""
    glass: str = ""  # Background, if it is among stage one's options.
    # Only the nest classifier has these. It judges whole windows, and leaves nothing to its parent.
    nevus: str = ""
    melanoma: str = ""


def ancestors_in(classes: Sequence["Category"]) -> Ancestors:
    return ancestors_of({each["id"]: each.get("parent") for each in classes})


def values_of(classes: Sequence["Category"], code: str) -> list[int]:
    """The mask values of a built-in label, with all that counts as it. Empty if the model lacks it."""
    wanted, ancestors = id_of(classes, code), ancestors_in(classes)
    return [value for value, each in enumerate(classes, 1) if counts_as(each["id"], wanted, ancestors)]


def id_of(classes: Sequence["Category"], code: str) -> str:
    return next((each["id"] for each in classes if each.get("code") == code), "")


def learnable(known: Sequence["Category"], marked: Collection[str]) -> list["Category"]:
    """The classes of a model with these marks: each needs something to be told from."""
    taught, subtypes = _taught(known, marked), {id_of(known, NEVUS), id_of(known, MELANOMA)}

    def below(parent: str) -> Iterator[str]:
        children = {each["id"] for each in _children(known, parent)} & taught
        if not subtypes <= children:
            children = children - subtypes if not parent or parent in marked else set()
        for child in children:
            yield child
            yield from below(child)

    kept = set(below(""))
    return [each for each in known if each["id"] in kept]


def stages_of(classes: Sequence["Category"]) -> list[Stage]:
    """Each comes after the one that finds its parent."""
    nevus, melanoma = id_of(classes, NEVUS), id_of(classes, MELANOMA)

    def from_(parent: str) -> Iterator[Stage]:
        children = _children(classes, parent)
        ids = [each["id"] for each in children]
        if not parent:
            yield Stage("Layers", ids, glass=id_of(classes, "BG"))
        elif nevus in ids and melanoma in ids:
            yield Stage("Nevus or melanoma", ids, parent, nevus=nevus, melanoma=melanoma)
        elif ids:
            yield Stage(", ".join(each["name"] for each in children), [parent, *ids], parent)
        for child in ids:
            yield from from_(child)

    return list(from_(""))


def what_is_missing(known: Sequence["Category"], marked: Collection[str]) -> list[str]:
    """Sentences on each layer without marks and each stage that is left out."""
    taught, learned = _taught(known, marked), {each["id"] for each in learnable(known, marked)}
    names = {each["id"]: each["name"].lower() for each in known}
    subtypes, sentences = [id_of(known, NEVUS), id_of(known, MELANOMA)], []
    for each in known:
        label, name, parent = each["id"], names[each["id"]], each.get("parent")
        if label in learned or label in subtypes or not (each.get("code") or label in taught):
            continue
        if each["background"]:
            sentences.append(f"No {name} marks: gaps within the tissue will be taken for tissue.")
        elif not parent:
            sentences.append(f"No {name} marks: any {name} will be taken for another layer.")
        elif label not in taught:
            sentences.append(f"No {name} marks: the stage that finds them is left out.")
        elif parent in learned:
            sentences.append(
                f"No marks of plain {names[parent]}: "
                f"the stage that tells “{each['name']}” from it is left out."
            )
    lacking = [names[label] for label in subtypes if label and label not in taught]
    if lacking and id_of(known, NEST) in learned:
        sentences.append(
            f"No {' or '.join(lacking)} marks: the nest classifier is left out, "
            "so dermal nests are not split into nevus and melanoma."
        )
    return sentences


def _taught(known: Sequence["Category"], marked: Collection[str]) -> set[str]:
    ancestors = ancestors_in(known)
    return {label for each in marked for label in (each, *ancestors.get(each, ()))}


def _children(classes: Sequence["Category"], parent: str) -> list["Category"]:
    return [each for each in classes if each.get("parent", "") == parent]

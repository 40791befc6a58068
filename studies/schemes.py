"""How a study judges a reading: by the diagnosis's name, or by its class in one scheme."""

from enum import StrEnum

from slides.diagnoses.classes import NUMERALS

FOUR_CLASSES = {"I": "MMD", "II": "MMD", "III": "MIS", "IV": "T1a", "V": "T1b"}

# The category of an answer that has no class in the study's scheme.
OTHER = "other"


class Scheme(StrEnum):
    DIAGNOSIS = "diagnosis"
    FOUR = "four"
    MPATH_1 = "mpath_1"
    MPATH_2 = "mpath_2"

    @staticmethod
    def choices() -> list[tuple[str, str]]:
        return [
            (Scheme.DIAGNOSIS.value, "The same diagnosis, by name"),
            (Scheme.FOUR.value, "The same of four classes: MMD, severe atypia / in situ, T1a, T1b"),
            (Scheme.MPATH_1.value, "The same MPATH-Dx 1 class"),
            (Scheme.MPATH_2.value, "The same MPATH-Dx 2.0 class"),
        ]


# From least to most severe. Class 0 of MPATH-Dx 2.0, non-diagnostic, stands outside the order.
ORDERS: dict[Scheme, tuple[str, ...]] = {
    Scheme.DIAGNOSIS: (),
    Scheme.FOUR: tuple(dict.fromkeys(FOUR_CLASSES.values())),
    Scheme.MPATH_1: NUMERALS["1"],
    Scheme.MPATH_2: NUMERALS["2"][1:],
}


def class_of(scheme: str, name: str, mpath_1: str, mpath_2: str) -> str:
    """What the scheme makes of a diagnosis, or "" if it has no class there."""
    return {
        Scheme.DIAGNOSIS: name,
        Scheme.FOUR: FOUR_CLASSES.get(mpath_1, ""),
        Scheme.MPATH_1: mpath_1,
        Scheme.MPATH_2: mpath_2,
    }[Scheme(scheme)]

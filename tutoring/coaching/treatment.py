"""What a wrong diagnosis would mean for treatment, in words for teaching. It is no clinical guidance."""

from enum import IntEnum
from typing import NamedTuple

CAUTION = "A teaching summary, not advice for a patient. Guidelines differ, and the clinical picture decides."


class Extent(IntEnum):
    NONE = 0
    NARROW = 1
    CLEARING = 2
    WIDE = 3
    STAGING = 4


class Care(NamedTuple):
    extent: Extent
    # Follows the name of the diagnosis.
    words: str


class Consequence(NamedTuple):
    chosen: str
    reference: str
    meaning: str


_BENIGN = Care(Extent.NONE, "usually needs no further treatment")
_BY_MPATH_1 = {
    "I": _BENIGN,
    "II": Care(Extent.NARROW, "is often observed, or narrowly re-excised if it reaches a margin"),
    "III": Care(Extent.CLEARING, "is usually re-excised with a margin of about 5 to 10 mm"),
    "IV": Care(Extent.WIDE, "usually leads to a wide excision with a margin of about 1 cm, and to follow-up"),
    "V": Care(
        Extent.STAGING,
        "usually leads to a wide excision of 1 to 2 cm, and to a discussion of sentinel node biopsy",
    ),
}
_TOPICAL = Care(Extent.NARROW, "is usually treated with a cream, freezing, curettage or a narrow excision")
_EXCISED = Care(Extent.CLEARING, "is usually removed completely, by a method that depends on its risk")
_BY_NAME = {
    "Actinic keratosis": _TOPICAL,
    "Squamous cell carcinoma in situ": _TOPICAL,
    "Basal cell carcinoma": _EXCISED,
    "Squamous cell carcinoma": _EXCISED,
    "Dermatofibrosarcoma protuberans": Care(Extent.WIDE, "usually needs wide or margin-controlled surgery"),
    "Merkel cell carcinoma": Care(Extent.STAGING, "usually leads to staging, surgery and often radiotherapy"),
    **dict.fromkeys(
        ["Seborrhoeic keratosis", "Dermatofibroma", "Solar lentigo", "Lichenoid keratosis", "Haemangioma"],
        _BENIGN,
    ),
    **dict.fromkeys(["Fibroepithelial polyp", "Sebaceous hyperplasia", "Lipoma", "Normal skin"], _BENIGN),
}


def consequence(chosen: tuple[str, str], reference: tuple[str, str]) -> Consequence:
    """Each is a diagnosis's name and its MPATH-Dx 1 class."""
    own, right = (_BY_MPATH_1.get(numeral) or _BY_NAME.get(name) for name, numeral in (chosen, reference))
    if not own or not right:
        meaning = "skinapp has no rule that compares these two. Ask your teacher what would change."
    elif own.extent < right.extent:
        meaning = "The patient might get too little treatment, and disease could be left behind or return."
    elif own.extent > right.extent:
        meaning = (
            "The patient might get more treatment than they need, with a larger scar and needless worry."
        )
    elif own == right:
        meaning = "The first treatment would probably be much the same, though follow-up may differ."
    else:
        meaning = "The extent of treatment would be similar, but its method and follow-up may differ."
    words = [
        f"{name} {care.words}." if care else "" for (name, _), care in ((chosen, own), (reference, right))
    ]
    return Consequence(words[0], words[1], meaning)

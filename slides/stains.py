"""One spelling for each stain, since a model uses only the stain that it is for."""

import re

from slides.models import H_AND_E

_H_AND_E = re.compile(r"(h|ha?ematoxylin)\W*(and)?\W*(e|eosin)\W*(stain)?", re.IGNORECASE)


def normal_stain(typed: str) -> str:
    """A slide is H&E unless stated."""
    stain = " ".join(typed.split())
    return H_AND_E if not stain or _H_AND_E.fullmatch(stain) else stain

"""What the columns of a case sheet mean."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

MEANINGS = {
    "slide": "Slide",
    "case": "Case",
    "patient": "Patient",
    "diagnosis": "Diagnosis",
    "class": "Class",
    "class_1": "Class in MPATH-Dx 1",
    "class_2": "Class in MPATH-Dx 2.0",
    "site": "Site",
    "procedure": "Procedure",
    "age": "Age",
    "sex": "Sex",
    "block": "Block",
    "level": "Level",
    "stain": "Stain",
}
_ID = "(id|identifier|no|nr|num|number|code)?"
_MPATH = "(class)?mpath(dx)?(class)?"
# Matched against a heading's letters and digits alone.
_HEADINGS = {
    "slide": f"(slide|image|wsi|scan|file|slidefile|imagefile)s?(name|path|{_ID})",
    "case": f"(case|accession|specimen|biopsy(?=.)|lab(?=.))(name|{_ID})",
    "patient": f"(patient|subject|participant|pat|pt(?=.)){_ID}|mrn|pid",
    "diagnosis": "(reference|ref|final|consensus|(histo)?patholog(y|ic|ical)|histologic(al)?|path)?"
    "(diagnos[ie]s|diagnose|dx|diag)|groundtruth",
    "class": f"{_MPATH}(category)?|(diagnosis|diagnostic|dx|reference)?class|p?t?stage|p?tcategory|pt",
    "class_1": f"{_MPATH}(v|version)?10?(class)?",
    "class_2": f"{_MPATH}(v|version)?20?(class)?",
    "site": "(anatomic|anatomical|body|biopsy|specimen|lesion)?(site|location|locali[sz]ation)",
    "procedure": "procedure(type)?|(biopsy|specimen)(type|method)|typeofbiopsy",
    "age": "(patient)?age(at(biopsy|diagnosis|excision))?(in)?(y|yr|yrs|years)?",
    "sex": "(patient)?(sex|gender)(mf|fm)?",
    "block": f"block{_ID}",
    "level": f"(section)?level{_ID}",
    "stain": "stain(ing|type|name)?",
}
_PATTERN = re.compile("|".join(f"(?P<{meaning}>{pattern})" for meaning, pattern in _HEADINGS.items()))


@dataclass
class Column:
    letter: str
    heading: str
    # Empty for a column that is not imported.
    meaning: str
    example: str


def meaning_of(heading: str) -> str:
    found = _PATTERN.fullmatch(re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", heading[:100]).casefold()))
    return (found and found.lastgroup) or ""


def header_score(cells: Sequence[str]) -> tuple[int, int]:
    """The header is the row with the most known headings, and then the fullest. A title has one cell."""
    filled = [cell for cell in cells if cell]
    known = set(map(meaning_of, filled)) - {""}
    return (len(known), 0) if len(filled) > 1 and known else (0, len(filled))

"""Reduces a diagnosis to its words, so that spelling, case and word order do not matter."""

import re
import unicodedata
from functools import lru_cache

# Applied in order, to lower-case text.
_SPELLINGS = [
    (re.compile(pattern), plain)
    for pattern, plain in [
        (r"['\u2019]s\b", ""),
        (r"\(-\)|-ve\b", " negative "),
        (r"[-\u2010-\u2015_,;:.()\[\]\"']", " "),
        (r"\s+", " "),
        (r"\b(?:no|without) (?:atypia|dysplasia)\b", "benign"),
        (r"\b(?:no|non|not|without) ?ulcerat(?:ed|ion)\b", "unulcerated"),
        (r"\bin situ\b", "insitu"),
        (r"\bintra dermal\b", "intradermal"),
        (r"\bna?ev(?:us|i)\b", "nevus"),
        (r"rrhoe", "rrhe"),
        (r"\bhaem", "hem"),
        (r"\bkeratoses\b", "keratosis"),
        (r"\bca\b", "carcinoma"),
        (r"\b(?:dysplasia|atypia|atypical)\b", "dysplastic"),
        (r"\b(mild|moderate|severe|poor)ly\b", r"\1"),
        (r"\bmod\b", "moderate"),
        (r"\bulceration\b", "ulcerated"),
        (r"\bp? ?t ?([1-4])(?: ?([ab]))?\b", r" t\1\2"),
        (r"\bptis\b", "tis"),
    ]
]
_FILLERS = {"with", "of", "the", "type", "subtype", "pattern", "variant", "stage", "cutaneous"}
_DOUBT = re.compile(
    r"\?|\b(?:no|not|non|without|negative|free|absent|cannot|exclu\w+|rule\w*|r ?/ ?o|c ?/ ?w|vs|versus|or"
    r"|possibl\w+|probabl\w+|(?:un)?likely|suspici\w+|suspect\w*|suggest\w+|favou?r\w*|consistent|compatible"
    r"|uncertain|equivocal|borderline|query|ddx?|differential|history|previous|least)\b"
)


def _plain(text: str) -> str:
    text = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    text = text.casefold().replace("æ", "ae")
    for pattern, plain in _SPELLINGS:
        text = pattern.sub(plain, text)
    return text


def is_doubtful(text: str) -> bool:
    """Whether it is a negation, a hedge or a differential."""
    return bool(_DOUBT.search(_plain(text).replace("or more", "")))


@lru_cache(maxsize=4096)
def words_of(text: str) -> tuple[str, ...]:
    """Texts with the same words mean the same. Signs such as "<" and "/" count as words."""
    words = [word for word in re.findall(r"\w+|\S", _plain(text)) if word not in _FILLERS]
    # "Nevus, not melanoma" is not "melanoma, not nevus".
    return tuple(words if is_doubtful(text) else sorted(set(words)))

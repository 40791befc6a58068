"""What the columns of a sheet of readings, and of a viewport log, mean."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

from studies.measures import Measures
from workspace.errors import UserError

_ID = "(id|identifier|no|nr|num|number|code|name)?"
_DIAGNOSIS = "(diagnos[ie]s|diagnose|dx|diag)"
_REFERENCE = "(reference|ref|consensus|true|truth|groundtruth|goldstandard|correct(?=d))"
_PIXELS = "(px|pixels)?"
_SECONDS, _MILLISECONDS = "(s|secs?|seconds)", "(ms|msecs?|millis|milliseconds)"
_TIME, _DURATION = (
    "(time|timestamp|datetime|elapsed|elapsedtime|start|starttime)(in)?",
    "(duration|dwell(time)?)(in)?",
)
# Matched against a heading's letters and digits alone.
_KEYS = {
    "reader": f"(reader|pathologist|participant|rater|observer|user){_ID}",
    "case": f"(case|accession|specimen){_ID}",
    "round": "(round|phase)(no|number)?",
}
_READINGS = {
    **_KEYS,
    "diagnosis": f"(reader|readers|given|participant|pathologist)?{_DIAGNOSIS}|answer|response",
    "reference": f"{_REFERENCE}(standard|{_DIAGNOSIS})?",
    "category": f"(reader|given|{_DIAGNOSIS})?(category|class)",
    "reference_category": f"{_REFERENCE}(category|class)",
    "correct": "(is)?correct|accurate",
    "set": f"(case|test)?set{_ID}",
    "position": "position|order|readingorder",
    "arm": "arm|aided",
    "years": "(years?|yrs)(of)?(experience|exp|practice)?|experience(in)?(years|yrs)?",
    "certified": "(board)?certifi(ed|cation)",
    "level": "level|expertise",
    "confidence": "confidence",
    "simulated": "simulated",
    **{name: name.replace("_", "") for name in Measures._fields},
}
_LOG = {
    **_KEYS,
    "slide": f"(slide|image){_ID}",
    "visit": f"(visit|session){_ID}",
    "time": f"{_TIME}|t",
    "time_s": f"({_TIME}|t){_SECONDS}",
    "time_ms": f"({_TIME}|t)?{_MILLISECONDS}",
    "duration": _DURATION,
    "duration_s": f"{_DURATION}{_SECONDS}",
    "duration_ms": f"{_DURATION}{_MILLISECONDS}",
    "seconds": _SECONDS,
    "left": f"(viewport)?(x|left|xpos|xposition|xmin|topleftx){_PIXELS}",
    "top": f"(viewport)?(y|top|ypos|yposition|ymin|toplefty){_PIXELS}",
    "x": f"(cent(re|er)x|xcent(re|er)|cx){_PIXELS}",
    "y": f"(cent(re|er)y|ycent(re|er)|cy){_PIXELS}",
    "width": f"(viewport)?(width|w){_PIXELS}",
    "height": f"(viewport)?(height|h){_PIXELS}",
    "rotation": "(rotation|angle)(deg|degrees)?",
    "flipped": "flip(ped)?|mirrored",
    "window_width": f"(window|canvas|screen)width{_PIXELS}",
    "window_height": f"(window|canvas|screen)height{_PIXELS}",
    "downsample": "downsample(factor)?",
    "zoom": "(zoom|magnification|objective)(level)?x?",
    "pixel_ratio": "(device)?pixelratio",
    "visible": "(tab)?visible",
}


class Headings:
    def __init__(self, patterns: Mapping[str, str]) -> None:
        self._pattern = re.compile("|".join(f"(?P<{name}>{pattern})" for name, pattern in patterns.items()))

    def meaning_of(self, heading: str) -> str:
        letters = re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", heading[:100]).casefold())
        found = self._pattern.fullmatch(letters)
        return (found and found.lastgroup) or ""

    def known(self, cells: Sequence[str]) -> set[str]:
        return set(map(self.meaning_of, cells)) - {""}

    def score(self, cells: Sequence[str]) -> tuple[int, int]:
        return len(self.known(cells)), 0

    def places(self, header: Sequence[str]) -> dict[str, int]:
        found: dict[str, int] = {}
        for at, heading in enumerate(header):
            meaning = self.meaning_of(heading)
            # QuPath's T, a time point of the image, comes after its Timestamp.
            if meaning and found.setdefault(meaning, at) != at and heading != "T":
                first = header[found[meaning]]
                raise UserError(f"The columns “{first}” and “{heading}” mean the same. Remove or rename one.")
        return found


READINGS, LOG, EITHER = Headings(_READINGS), Headings(_LOG), Headings(_READINGS | _LOG)
_YES = {"1", "1.0", "1,0", "yes", "y", "true", "t", "x", "aided", "correct"}
_NO = {"0", "0.0", "0,0", "no", "n", "false", "f", "unaided", "incorrect", "wrong"}


def read_flag(text: str, where: str) -> bool:
    if text.casefold() not in _YES | _NO:
        raise UserError(f"{where} holds “{text[:40]}”. Write yes or no, or 1 or 0.")
    return text.casefold() in _YES

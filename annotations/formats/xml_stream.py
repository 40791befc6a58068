"""Reading XML a shape at a time, without entities."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import ParseError, iterparse

from workspace.errors import UserError

MAX_DEPTH = 100


def root_of(path: Path) -> Element:
    """The outermost element's tag and attributes."""
    return next(_events(path))[1]


def elements(path: Path, *tags: str) -> Iterator[Element]:
    """Each whole element with one of the tags, in the order in which they end. It is emptied afterwards."""
    depth = 0
    for event, element in _events(path):
        depth += 1 if event == "start" else -1
        if depth > MAX_DEPTH:
            raise UserError(f"{path.name} is nested more than {MAX_DEPTH} levels deep.")
        if event == "end" and element.tag in tags:
            yield element
            element.clear()


def number(text: str | None) -> float:
    """Viewers write a decimal comma where the computer's language has one, and never group digits."""
    return float((text or "").replace(",", "."))


def _events(path: Path) -> Iterator[tuple[str, Element]]:
    try:
        with path.open("rb") as file:
            yield from iterparse(file, ("start", "end"))
    except DefusedXmlException:
        raise UserError(f"{path.name} declares XML entities, which no annotation file needs.") from None
    except (ParseError, LookupError, ValueError) as error:
        raise UserError(f"{path.name} is not valid XML: {error}.") from None

from annotations.models.cells import CellSet
from annotations.models.findings import Finding
from annotations.models.review import Assignment, Opinion, Review, Submission
from annotations.models.shapes import Label, Operation, Shape

__all__ = [
    "Assignment",
    "CellSet",
    "Finding",
    "Label",
    "Operation",
    "Opinion",
    "Review",
    "Shape",
    "Submission",
]

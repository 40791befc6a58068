from annotations.models.cells import CellSet
from annotations.models.comments import Comment
from annotations.models.exchange import Completeness
from annotations.models.findings import Statement
from annotations.models.review import Assignment, Opinion, Review, Submission
from annotations.models.shapes import Label, Operation, Shape

__all__ = [
    "Assignment",
    "CellSet",
    "Comment",
    "Completeness",
    "Label",
    "Operation",
    "Opinion",
    "Review",
    "Shape",
    "Statement",
    "Submission",
]

"""Scores a diagnosis model on held-out cases."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from inference.classification import class_f_scores, classification_details
from inference.kinds.base import Evaluation, Example, Place
from inference.kinds.diagnosis.classes import CLASS_NAMES, most_severe
from inference.kinds.diagnosis.patches import DiagnosedSlide, Piece
from inference.sources import Scores


def score_cases(
    examples: Sequence[Example[DiagnosedSlide]], probabilities: Mapping[Piece, Scores]
) -> Evaluation:
    """The probabilities are over all four classes. A case with several slides counts once."""
    codes = list(CLASS_NAMES)
    cases: defaultdict[str, list[Example[DiagnosedSlide]]] = defaultdict(list)
    for each in examples:
        cases[each.data.case].append(each)
    references, rows, mistakes = [], [], []
    for slides in cases.values():
        pieces = [piece for each in slides for piece in each.data.pieces]
        deciding = pieces[most_severe([probabilities[each] for each in pieces])]
        reference, row = codes.index(slides[0].data.reference), probabilities[deciding]
        references.append(reference)
        rows.append(row)
        if (called := int(row.argmax())) != reference:
            text = f"{codes[reference]} taken for {codes[called]}, at {row[called]:.0%}"
            place = Place(slide=deciding.slide, box=deciding.outline.bounds, text=text)
            mistakes.append((abs(called - reference) + row[called], place))
    patients = [str(slides[0].slide.case.patient_id) for slides in cases.values()]
    details = classification_details(
        references, np.array(rows), patients, list(CLASS_NAMES.values()), ordered=True
    )
    worst = [place for _, place in sorted(mistakes, key=lambda each: -each[0])]
    return Evaluation(class_f_scores(details, codes), "cases", worst, details)

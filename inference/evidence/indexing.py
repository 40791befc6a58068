"""Copying a finding into the database as its prediction is published."""

import numpy as np

from inference.kinds.diagnosis.classes import CLASS_NAMES, expected_severity
from inference.kinds.diagnosis.findings import FINDING_FILE, read_finding
from inference.models import Call, Prediction

CODES = list(CLASS_NAMES)


def index_finding(prediction: Prediction) -> None:
    if not (prediction.folder / FINDING_FILE).exists():
        return
    finding = read_finding(prediction.folder)
    shares = dict(zip(finding.classes, finding.probabilities, strict=True))
    Call.objects.create(
        prediction=prediction,
        rank=CODES.index(finding.predicted),
        severity=expected_severity([shares.get(code, 0) for code in CODES]),
        probability=shares[finding.predicted],
        close_call=finding.close_call,
        unlike_training=finding.unlike_training,
        embedding=np.array(finding.embedding, np.float16).tobytes(),
    )

"""The diagnosis list that every project starts with."""

from typing import Any

from slides.models import Diagnosis
from workspace.models import Project

# Name, then the class in MPATH-Dx 1 and 2.0. Version 2.0 leaves moderate atypia to the pathologist.
MELANOCYTIC = [
    ("Melanocytic nevus", "I", "I"),
    ("Dysplastic nevus, mild atypia", "I", "I"),
    ("Dysplastic nevus, moderate atypia", "II", ""),
    ("Dysplastic nevus, severe atypia", "III", "II"),
    ("Melanoma in situ", "III", "II"),
    ("Invasive melanoma, pT1a", "IV", "III"),
    ("Invasive melanoma, pT1b or more", "V", "IV"),
]
OTHER = [
    "Actinic keratosis",
    "Basal cell carcinoma",
    "Dermatitis",
    "Normal skin",
    "Seborrhoeic keratosis",
    "Squamous cell carcinoma",
]


def add_starting_diagnoses(instance: Project, created: bool, **signal: Any) -> None:
    if created:
        Diagnosis.objects.bulk_create(
            [
                Diagnosis(project=instance, name=n, melanocytic=True, mpath_1=a, mpath_2=b)
                for n, a, b in MELANOCYTIC
            ]
            + [Diagnosis(project=instance, name=name) for name in OTHER]
        )

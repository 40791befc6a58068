from collections import Counter

from slides.splits import place_patients


def add_patients(project, count, diagnosis=None):
    start = project.patients.count()
    patients = [project.patients.create(code=f"P{start + number}") for number in range(count)]
    found = project.diagnoses.filter(name=diagnosis).first()
    for patient in patients:
        project.cases.create(name=patient.code, patient=patient, diagnosis=found)
    return patients


def test_the_first_few_patients_train(project):
    patients = add_patients(project, 3)
    place_patients(patients)
    assert [patient.split for patient in patients] == ["train"] * 3


def test_each_class_is_split_in_proportion(project):
    common, rare = (
        add_patients(project, 50, "Melanocytic nevus"),
        add_patients(project, 10, "Melanoma in situ"),
    )
    place_patients(common + rare)
    assert Counter(patient.split for patient in common) == {"train": 30, "validation": 10, "test": 10}
    assert Counter(patient.split for patient in rare) == {"train": 6, "validation": 2, "test": 2}


def test_a_place_lasts_through_new_patients_and_a_changed_diagnosis(project):
    place_patients(add_patients(project, 10))
    before = dict(project.patients.values_list("code", "split"))
    project.cases.update(diagnosis=project.diagnoses.first())
    add_patients(project, 20)
    place_patients(project.patients.all())
    assert before.items() <= dict(project.patients.values_list("code", "split")).items()


def test_synthetic_patients_do_not_push_the_first_real_one_out_of_training(project, slide):
    demo = add_patients(project, 3)
    for patient in demo:
        slide.pk, slide.case, slide.name, slide._state.adding = None, patient.cases.get(), patient.code, True
        slide.save()
    place_patients(demo)
    real = add_patients(project, 1)
    place_patients(real)
    assert real[0].split == "train"

"""Which stages a model has, what each learns from, and how they are joined and scored."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import shapely
from shapely import box

from annotations.overlaps import Mark, settle_overlaps
from inference.kinds.segmentation import syllabus
from inference.kinds.segmentation.balancing import add_nevus_nests
from inference.kinds.segmentation.cascade import HALO, Stored, join
from inference.kinds.segmentation.regions import MarkedSlide
from inference.kinds.segmentation.scoring import Scoring
from inference.kinds.segmentation.stages import ancestors_in, learnable, stages_of, values_of, what_is_missing
from inference.sweep import Painter
from tests.inference.fakes import certain, fake_source, ignore

PARENTS = {"BG": "", "EP": "", "DE": "", "EPN": "EP", "DMN": "DE", "DMN-N": "DMN", "DMN-M": "DMN"}
KNOWN = [
    {"id": code, "name": code, "code": code, "parent": parent, "background": code == "BG"}
    for code, parent in PARENTS.items()
]
LABELS = list(PARENTS)
LAYERS, _, DERMAL, CLASSIFIER = stages_of(KNOWN)
NEST = box(400, 400, 560, 560)


def slide_with(*marks, **facts):
    """Its pixels hold the mask value of dermal nest within NEST, and of dermis elsewhere."""

    def colour_at(x, y):
        return np.repeat(np.where(shapely.contains_xy(NEST, x, y), 5, 3)[..., None], 3, -1).astype(np.uint8)

    ancestors = ancestors_in(KNOWN)
    regions = settle_overlaps([Mark(*each) for each in marks], ancestors)
    return MarkedSlide(fake_source(colour_at, 1024, 1024, mpp=(1, 1)), regions, 1, ancestors, **facts)


READS_PIXELS = Painter(certain(lambda image: image[2::4, 2::4, 0], len(LABELS)), 1, 4, 0)


@pytest.mark.parametrize(
    ("marked", "options", "said"),
    [
        ("BG DE", ["BG DE"], "No ep marks: any ep will be taken for another layer."),
        ("EP DE EPN", ["EP DE", "EP EPN"], "No dmn marks: the stage that finds them is left out."),
        ("EP DE DMN-M", ["EP DE", "DE DMN"], "No dmn-n marks: the nest classifier is left out"),
        ("EP DMN-N DMN-M", ["EP DE"], "No marks of plain de: the stage that tells “DMN” from it"),
        ("DE DMN-N DMN-M", ["DE", "DE DMN", "DMN-N DMN-M"], "No bg marks: gaps"),
    ],
)
def test_a_stage_with_nothing_to_tell_apart_is_left_out_with_a_word(marked, options, said):
    stages = stages_of(learnable(KNOWN, marked.split()))
    assert [" ".join(stage.options) for stage in stages] == options
    assert said in " ".join(what_is_missing(KNOWN, marked.split()))


def test_own_labels_join_the_stage_of_their_parent():
    own = [{"id": name, "name": name, "code": "", "parent": up} for name, up in [("Fat", ""), ("Scar", "DE")]]
    known = KNOWN + own
    assert what_is_missing(known, LABELS) == []
    classes = learnable(known, ["DE", "DMN", "Fat", "Scar"])
    assert [stage.options for stage in stages_of(classes)] == [["DE", "Fat"], ["DE", "DMN", "Scar"]]
    assert [values_of(classes, code) for code in ("DE", "DMN", "EP")] == [[1, 2, 4], [2], []]


def targets_along(lessons, slide, *xs):
    return lessons.targets(slide, np.array([xs], float), np.full((1, len(xs)), 50.0))[0].T.tolist()


def guessing(label_at):
    """A head that is sure of `label_at(x)`, and has no guess where that is None."""

    def at(slide, x, y):
        found = [[label_at(each) == label for label in ("DE", "EP", "DMN")] for each in x.ravel()]
        return np.reshape(np.float32(found), (*x.shape, 3))

    return SimpleNamespace(labels=["DE", "EP", "DMN"], at=at, area=lambda slide: box(0, 0, 1024, 1024))


def test_a_nest_trains_as_its_layer_unless_it_is_guessed_and_a_guess_never_overrules_a_mark():
    slide = slide_with(("DMN", box(0, 0, 99, 99)), ("EP", box(100, 0, 199, 99)), ("DE", box(0, 200, 9, 209)))
    lessons = syllabus.for_layers(LAYERS, [slide], guessing({150: "DE", 250: "DE", 300: "DMN"}.get))
    assert targets_along(lessons, slide, 50, 150, 250, 300, 350) == [[3, 2, 0, 0, 0], [0, 0, 3, 0, 0]]


def test_no_nest_is_learned_only_from_strokes_complete_rois_and_coarse_marks_that_the_head_clears():
    slide = slide_with(
        ("DE", box(0, 0, 400, 400)),
        ("DE", box(500, 40, 520, 60)),
        ("DMN-M", box(740, 40, 760, 60)),
        ("EPN", box(780, 40, 799, 60)),
        complete={"DMN": box(300, 0, 400, 99) | box(700, 0, 800, 99)},
    )
    lessons = syllabus.for_nests(
        DERMAL, [slide], guessing({50: "DE", 150: "DMN", 350: "DMN", 510: "DMN"}.get)
    )
    unknown, no_nest, nest = 0, 1, 2
    expected = {50: no_nest, 150: unknown, 250: unknown, 350: no_nest}  # Under the coarse mark.
    expected |= {510: no_nest, 600: unknown, 710: no_nest, 750: nest, 790: unknown}
    assert targets_along(lessons, slide, *expected)[0] == list(expected.values())
    assert not lessons.balanced
    assert syllabus.for_nests(DERMAL, [replace(slide, complete={})], guessing({}.get)).balanced


def test_nests_found_on_cases_without_invasion_balance_the_melanoma():
    invasive = slide_with(("DMN-M", box(0, 0, 400, 400)))
    benign = slide_with(("DMN-N", box(0, 0, 9, 9)), ("DE", box(400, 400, 560, 480)), nevus_nests_only=True)

    def balance(*slides):
        return add_nevus_nests(CLASSIFIER, slides, READS_PIXELS, LABELS.index("DMN"), 16, 0, ignore)

    (same, grown), added = balance(invasive, benign)
    found = shapely.union_all([each.geometry for each in grown.regions[2:]])
    assert same.regions == invasive.regions
    assert {each.label for each in grown.regions[2:]} == {"DMN-N"}
    assert box(400, 480, 560, 560).covers(found)
    assert added == found.area > 0.4 * 160 * 80
    assert balance(invasive, replace(benign, nevus_nests_only=False))[1] == 0
    assert balance(slide_with(("DMN-M", box(0, 0, 8, 8))), benign)[1] == 0


def test_later_stages_run_only_where_their_parent_is_and_never_overrule_it():
    shapes = {"nests": [], "classifier": []}

    def two_ways(lead):
        return [np.stack([0 * lead, lead], axis=1).astype(np.float32)]

    def layers(images):
        return two_ways(np.where(images[:, ::4, ::4, 0], 0.1, -9))

    def nests(images):
        shapes["nests"].append(images.shape)
        return two_ways(np.where(images[:, ::4, ::4, 1], 0.1, -0.1))

    def classifier(images):
        shapes["classifier"].append(images.shape)
        return two_ways(np.where(images[:, 50:51, 50:51, 2], 3.0, -3))

    stages = [Stored("layers", None, [0, 1]), Stored("nests", 1, [1, 2]), Stored("classifier", 2, [3, 4])]
    painter = join(5, stages, [layers, nests, classifier], fixed_size=False)
    image = np.zeros((512 + 2 * HALO, 512 + 2 * HALO, 3), np.uint8)
    core = image[HALO:-HALO, HALO:-HALO]
    core[:64, :, 1] = 1
    assert not painter.paint(image).argmax(axis=0).any()
    assert shapes == {"nests": [], "classifier": []}

    core[:128, :256, 0] = core[:, 128:, 2] = 1
    found = painter.paint(image)
    expected = np.zeros((128, 128))
    expected[:32, :64], expected[:16, :32], expected[:16, 32:64] = 1, 3, 4
    assert np.array_equal(found.argmax(axis=0)[HALO // 4 : -HALO // 4, HALO // 4 : -HALO // 4], expected)
    assert np.allclose(found.sum(axis=0), 1)
    assert shapes == {"nests": [(1, 256, 384, 3)], "classifier": [(4, 100, 100, 3)]}


def test_a_nest_under_a_coarse_mark_is_a_mistake_only_in_a_complete_roi():
    slide = slide_with(("DE", box(0, 0, 1000, 1000)), ("DMN", box(400, 400, 560, 440)))
    sparse = Scoring(LABELS, [slide], ["DMN"]).run(READS_PIXELS, 1, ignore)
    assert sparse.on_marks.dice == {"DE": 1, "DMN": 1}
    assert not sparse.in_complete_rois.dice
    assert not sparse.mistakes

    slide = replace(slide, complete={"DMN": box(300, 300, 700, 520)})
    complete = Scoring(LABELS, [slide], ["DMN"]).run(READS_PIXELS, 1, ignore)
    assert complete.in_complete_rois.dice == {"DMN": 0.5}
    [worst] = complete.mistakes
    assert (worst.box, worst.marked, worst.predicted) == ((400, 440, 560, 520), "DE", "DMN")
    assert worst.square_microns == 160 * 80

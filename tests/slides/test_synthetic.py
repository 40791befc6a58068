import numpy as np
import openslide
import pytest
import shapely
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from slides.synthetic import CLASSES, CODES, MARKER, make_slide
from slides.synthetic import slide as slide_module
from workspace.errors import UserError

SMALL = {"slices": 2, "slice_width_um": 700, "mpp": 1}
COARSE = {**SMALL, "mpp": 8}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("synthetic") / "slide.tiff"


@pytest.fixture(scope="module")
def truth(path):
    return make_slide(path, seed=4, diagnosis_class="T1b", **SMALL)


def test_openslide_reads_the_size_scale_and_pyramid(path, truth):
    with openslide.OpenSlide(path) as slide:
        assert slide.dimensions == (truth.width, truth.height)
        assert float(slide.properties["openslide.mpp-x"]) == pytest.approx(1)
        assert slide.properties["tiff.ImageDescription"].startswith(MARKER)
        assert slide.level_downsamples == pytest.approx([2**n for n in range(slide.level_count)], rel=0.01)
        assert max(slide.level_dimensions[-1]) <= 256
        full, quarter = (slide.read_region((0, 0), n, (1024 >> n,) * 2).convert("RGB") for n in (0, 2))
    assert np.abs(np.asarray(full.reduce(4), float) - np.asarray(quarter)).mean() < 5


def test_the_tiles_are_256_pixel_ycbcr_jpegs(path, truth):
    with tifffile.TiffFile(path) as tiff:
        formats = {(page.tile, page.compression.name, page.photometric.name) for page in tiff.pages}
    assert formats == {((256, 256), "JPEG", "YCBCR")}


def test_the_truth_lies_where_the_image_shows_it(path, truth):
    image, mask = tifffile.imread(path).astype(float), truth.mask(1)
    red = {code: image[mask == CODES.index(code), 0].mean() for code in ("BG", "EP", "DE", "DMN-M")}
    assert red["BG"] > 235
    assert red["DE"] > max(red["EP"], red["DMN-M"]) + 25
    stained = image[..., 1] < 225
    assert stained[mask == 0].mean() < 0.01
    assert stained[mask > 0].mean() > 0.95
    for points in (truth.nuclei, truth.melanocytes):
        x, y = points.astype(int).T
        assert (image[y, x, 0] < red["EP"] - 15).mean() > 0.95


def test_the_glass_bears_a_label_in_its_corner(path, truth):
    green = tifffile.imread(path)[:150, :450, 1]
    assert 0.03 < (green < 220).mean() < 0.3
    assert green.min() > 180


def test_the_mask_has_the_areas_of_the_regions(truth):
    areas = np.bincount(truth.mask(2).ravel(), minlength=len(CODES)) * 4
    expected = {code: region.area for code, region in truth.regions.items()}
    expected["EP"] -= expected["EPN"]
    expected["DE"] -= expected["DMN"]
    expected["DMN"] = 0
    assert areas == pytest.approx([expected[code] for code in CODES], rel=0.06)


def test_a_seed_always_gives_the_same_file_and_another_seed_does_not(tmp_path):
    for name, seed in (("first", 1), ("again", 1), ("other", 2)):
        make_slide(tmp_path / name, seed=seed, **COARSE)
    assert (tmp_path / "first").read_bytes() == (tmp_path / "again").read_bytes()
    assert (tmp_path / "first").read_bytes() != (tmp_path / "other").read_bytes()


def test_the_tissue_does_not_depend_on_the_scale(tmp_path, truth):
    coarse = make_slide(tmp_path / "coarse.tiff", seed=4, diagnosis_class="T1b", **COARSE)
    assert coarse.nuclei * 8 == pytest.approx(truth.nuclei)
    assert coarse.breslow_mm == truth.breslow_mm


def test_outlines_and_stain_do_not_give_the_class_away(tmp_path):
    outlines, colours = set(), []
    for name in CLASSES:
        made = make_slide(tmp_path / name, seed=7, diagnosis_class=name, **COARSE)
        outlines.add(made.regions["BG"].wkb)
        far = made.regions["DE"] - made.regions["DMN"].buffer(15) - made.regions["EP"].buffer(100)
        y, x = np.indices((made.height, made.width))
        colours.append(np.median(tifffile.imread(tmp_path / name)[shapely.contains_xy(far, x, y)], axis=0))
    assert len(outlines) == 1
    assert np.ptp(colours, axis=0).max() <= 6


def test_tiles_meet_without_seams(tmp_path, monkeypatch):
    pictures = []

    def paint_whole(path, size, mpp, glass, paint):
        picture, side = Image.new("RGB", size, glass), slide_module.TILE
        for top in range(0, size[1], side):
            for left in range(0, size[0], side):
                picture.paste(paint(left, top) or Image.new("RGB", (1, 1), glass), (left, top))
        pictures.append(np.asarray(picture, int))

    monkeypatch.setattr(slide_module, "write_pyramid", paint_whole)
    for side in (256, 200):
        monkeypatch.setattr(slide_module, "TILE", side)
        make_slide(tmp_path / "slide.tiff", seed=4, diagnosis_class="T1b", **{**SMALL, "slices": 1})
    changed = np.abs(pictures[0] - pictures[1]).max(axis=2) > 12
    assert pictures[0].std() > 20
    # A seam would change much of one row or column.
    assert max(changed.mean(axis=0).max(), changed.mean(axis=1).max()) < 0.02


@settings(max_examples=12, deadline=None, derandomize=True, database=None)
@given(seed=st.integers(0, 2**32), name=st.sampled_from(CLASSES), width=st.integers(400, 1200))
def test_the_diagnosis_and_marks_agree_with_the_regions(tmp_path_factory, seed, name, width):
    path = tmp_path_factory.mktemp("synthetic") / "slide.tiff"
    truth = make_slide(path, seed=seed, diagnosis_class=name, slices=2, slice_width_um=width, mpp=8)
    regions = truth.regions
    assert truth.diagnosis_class == name == max(truth.slice_classes, key=CLASSES.index)
    assert all(region.is_valid for region in regions.values())
    layers = sum(regions[code].area for code in ("BG", "COR", "EP", "DE"))
    assert layers == pytest.approx(truth.width * truth.height, rel=1e-4)
    assert regions["EP"].contains(regions["EPN"])
    assert regions["DMN"].is_empty or regions["DE"].contains(regions["DMN"])
    assert not regions["DMN-N"].intersects(regions["DMN-M"])
    assert not shapely.contains_xy(regions["BG"], *truth.nuclei.T).any()
    for nest in (*regions["EPN"].geoms, *regions["DMN"].geoms):
        assert shapely.contains_xy(nest, *truth.melanocytes.T).any()

    assert regions["DMN-M"].is_empty == (truth.breslow_mm is None) == (name in ("MMD", "MIS"))
    if truth.breslow_mm:
        # The underside of the stratum corneum is the top of the granular layer.
        edge = shapely.points(shapely.get_coordinates(regions["DMN-M"]))
        assert shapely.distance(regions["COR"], edge).max() * 8 / 1000 == pytest.approx(
            truth.breslow_mm, abs=0.055
        )
        assert (truth.breslow_mm < 0.8) == (name == "T1a")
    assert truth.roi.intersects(regions["DMN-M" if truth.breslow_mm else "EPN"])

    marks = truth.sparse_marks(seed, per_label=3)
    shown = [code for code in CODES if code != "DMN" and not regions[code].is_empty]
    assert [code for code, _ in marks] == [code for code in shown for _ in range(3)]
    for code, mark in marks:
        assert regions[code].contains(mark)
        assert code not in ("EP", "DE") or not mark.intersects(regions["EPN"] | regions["DMN"])


@pytest.mark.parametrize(
    "wrong", [{"diagnosis_class": "T4"}, {"slices": 0}, {"slice_width_um": 50}, {"mpp": 0}, {"seed": -1}]
)
def test_impossible_settings_are_refused_before_anything_is_written(tmp_path, wrong):
    with pytest.raises(UserError):
        make_slide(tmp_path / "slide.tiff", **{"seed": 1, **wrong})
    assert not list(tmp_path.iterdir())

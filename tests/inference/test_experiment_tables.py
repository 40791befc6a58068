import pytest

from inference.experiments.grid import Setting, grid
from inference.experiments.tables import tabulate

PLAIN, NESTS, LAYERS = (), ("EPN", "DMN-M"), ("EP", "DE")


def run(masks, scale, validation, test, architecture="scatnet"):
    def outcome(value):
        return {"f_score": value, "sensitivity": value, "specificity": 0.9, "confusion": [[10 * value]]}

    return Setting(architecture, masks, (scale,)), {"validation": outcome(validation), "test": outcome(test)}


def test_the_grid_has_each_setting_once_a_seed_with_the_slide_alone_and_the_baseline():
    planned = grid([["DE", "EP"], ["EP", "DE"]], [["12.5", "7.5"]], 2, offered=LAYERS, baseline=True)
    names = ["Slide alone", "Slide + EP + DE", "Slide alone, attention MIL"]
    assert [(str(each), seed) for each, seed in planned] == [
        (f"{name}, at 7.5x & 12.5x", seed) for seed in (0, 1) for name in names
    ]


def test_validation_chooses_and_the_test_only_reports():
    results = tabulate(
        [
            *(run(NESTS, "10", 0.8, test) for test in (0.4, 0.5, 0.9)),
            run(LAYERS, "10", 0.7, 1),
            run(PLAIN, "10", 0.6, 0.95),
            run(PLAIN, "10", 0.5, 0.99, "mil"),
            run(PLAIN, "7.5", 0.75, 1),
            run(LAYERS, "7.5", 0.7, 1),
        ]
    )
    best = results["rows"][0]
    assert best["name"] == "Slide + EPN + DMN-M, at 10x"
    spread = [best[name] for name in ("mean", "min", "max", "median", "sd")]
    assert spread == pytest.approx([0.6, 0.4, 0.9, 0.5, 0.07**0.5])
    assert [each["masks"] for each in results["by_masks"]] == [NESTS, LAYERS, PLAIN, PLAIN]
    assert [(each["masks"], each["confusion"]) for each in results["matrices"]] == [
        (PLAIN, [[9.5]]),
        (NESTS, [[6]]),
    ]
    lines = [[cell and cell["mean"] for cell in line["cells"]] for line in results["by_scales"]["lines"]]
    assert lines == [[1, None, None], pytest.approx([0.95, 0.6, 0.99])]


def test_of_equals_on_validation_the_simplest_is_chosen():
    results = tabulate([run(NESTS, "7.5", 0.8, 1), run(PLAIN, "10", 0.8, 1), run(PLAIN, "7.5", 0.8, 0)])
    assert results["rows"][0]["name"] == "Slide alone, at 7.5x"

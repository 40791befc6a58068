"""The model pages."""

import json
import zipfile

import numpy as np
from playwright.sync_api import expect
from safetensors.numpy import save

from tests.inference.fakes import tiny_encoder
from tests.inference.marking import marked_slide


def made_up_model(path):
    score = {"mean": 0.75, "classes": {"Epidermis": 0.75}, "patients": 7, "synthetic": True, "basis": "dabs"}
    manifest = {
        **{"format": "skinapp-model", "format_version": 1, "kind": "segmentation", "upstream": []},
        "settings": {"length": "", "steps": 2, "seed": 0, "encoder": "tiny", "stain": "H&E"},
        "classes": [{"id": "1", "name": "Epidermis", "colour": "#000000", "background": False}],
        **{"splits": {}, "scores": {"test": score}, "curves": {"Loss": [[1, 2], [2, 1]]}},
        **{"synthetic": True, "training_seconds": 1},
    }
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("manifest.json", json.dumps(manifest))
        archive.writestr("model/unet.safetensors", save({"weights": np.zeros(1)}))
    return path


def test_an_admin_watches_a_training_imports_a_model_reads_its_report_and_rolls_back(
    server, lab, synthetic, tmp_path
):
    page, ours = lab.page, ("segmentation", "--project", lab.name)
    marked_slide(server, lab.name, synthetic)
    server.command("train", *ours, "--steps", 1, "--encoder", tiny_encoder(tmp_path))
    page.goto(f"{server.url}/projects/{lab.id}/models/")
    page.get_by_label("Training length").select_option("standard")
    page.get_by_role("button", name="Retrain").click()
    expect(page.locator("#curves figure")).to_contain_text("Loss", timeout=120_000)
    with page.expect_navigation(timeout=120_000):
        page.get_by_role("button", name="Cancel").click()

    page.locator("[type=file]").set_input_files(made_up_model(tmp_path / "model.zip"))
    expect(page.get_by_text("This model was imported.")).to_be_visible()
    expect(page.get_by_role("img", name="Dice on dabs, 7 synthetic patients")).to_contain_text("0.75")
    expect(page.get_by_role("img", name="Loss")).to_be_visible()
    page.get_by_role("button", name="Make current").click()
    expect(page.get_by_role("heading", name="Version 2 makes the predictions")).to_be_visible()
    page.get_by_role("button", name="Roll back").click()
    expect(page.get_by_role("heading", name="Version 1 makes the predictions")).to_be_visible()

"""compare/, used as an engineer would, in Chromium with real Pyodide."""

import json
import re

import numpy as np
import pytest
import safetensors.torch
import torch
from playwright.sync_api import expect

from floatlab.cli import main
from floatlab.experiments.outputs import SAMPLES

pytestmark = pytest.mark.browser
EXPECTED = torch.randn(300, 500, generator=torch.manual_seed(0))


def give(tab, role, path):
    tab.set_input_files(f'[name="open:{role}"]', path)
    tab.settle()


def saved(tab, label):
    with tab.expect_download() as download:
        tab.get_by_role("link", name=label).click()
    return download.value.path().read_text(encoding="utf-8")


def test_samples_and_pasted_arrays(tab):
    tab.open("compare/")
    answers = []
    for label in (example.label for example in SAMPLES.values()):
        tab.choose(label)
        answers.append(tab.text("verdict").split()[1])
    assert " ".join(answers) == "Bug Rounding Rounding Cannot Bug Rounding Bug Rounding"
    assert "Same top token" in tab.text("logits_results")
    tab.choose("Layer dump")
    tab.get_by_role("button", name="layer.3").click()
    assert "✓ Close" in tab.text("mismatches")
    tab.get_by_role("button", name="Make the sample's report").click()
    assert "layer.11" in saved(tab, "Save as a page")

    actual = tab.get_by_label("Actual, as text")
    actual.fill("tensor([1.5000, two, 2.0000])")
    assert "'two' is not a number" in tab.text("inputs")
    actual.fill("tensor([1.5000, nan, 3.0000], device='cuda:0')")
    tab.get_by_label("Expected, as text").fill("a;b;c\n1,5;NaN;3,01")
    assert "2 of 3 values" in tab.text("mismatches")
    tab.get_by_label("NaN matches NaN").check()
    assert "1 of 3 values" in tab.text("mismatches")
    tab.select_option("[name=format]", "bf16")
    tab.choose("math")
    tab.get_by_label("rtol, relative", exact=True).fill("0.01")
    assert "All 3 values pass the math rule" in tab.text("mismatches")
    tab.get_by_label("These are logits").check()
    assert "NaN" in tab.text("logits_results")


def test_files_of_every_kind_give_what_the_command_gives(tab, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    wrong = EXPECTED.bfloat16()
    wrong[:, -8:] = 0
    tensors = {
        "<b>h</b>": EXPECTED.to(torch.float8_e4m3fn),
        "logits": wrong,
        "ids": torch.arange(9),
    }
    safetensors.torch.save_file(tensors, "actual.safetensors")
    np.savez_compressed("expected.npz", ids=np.arange(9), logits=EXPECTED, **{"<b>h</b>": EXPECTED})
    np.save("good.npy", np.asfortranarray(EXPECTED.bfloat16().float().numpy().astype(">f4")))
    np.savetxt(
        "targets.csv", np.arange(300), "%d", header="token", comments="", encoding="utf-8-sig"
    )
    (EXPECTED.double() * (1 + 1e-7)).numpy().tofile("wide.bin")
    torch.save(EXPECTED, "model.pt")

    tab.open("compare/")
    give(tab, "actual", "model.pt")
    assert "it is a pickle" in tab.text("inputs")
    files = {"actual": "actual.safetensors", "expected": "expected.npz", "good": "good.npy"}
    for role, name in (files | {"targets": "targets.csv"}).items():
        give(tab, role, name)
    assert all(words in tab.text("verdict") for words in ("Bug", "from column 492", "<b>h</b>"))
    assert "Actual fails it" in tab.text("calibration")
    main(["compare", *tab.inner_text("pre.command").split()[2:], "--json"])
    ours, theirs = (
        json.loads(text, parse_float=lambda number: f"{float(number):.9g}")
        for text in (saved(tab, "Save as JSON"), capsys.readouterr().out)
    )
    assert ours == theirs

    give(tab, "actual", "good.npy")
    assert "name the one to compare" in tab.text("verdict")
    tab.get_by_role("button", name="Remove targets.csv").click()
    give(tab, "expected", "wide.bin")
    tab.select_option("[name=expected_dtype]", "fp64")
    give(tab, "reference", "wide.bin")
    tab.select_option("[name=reference_dtype]", "fp64")
    assert "Against the reference" in tab.text("verdict")
    tab.get_by_text("More: the shape").click()
    tab.locator("[name=shape]").fill("7,-1")
    assert "do not fill the shape" in tab.text("inputs")

    with (tmp_path / "huge.npy").open("wb") as file:
        file.truncate(200 * 2**20)
    give(tab, "actual", "huge.npy")
    expect(tab.locator("#notices")).to_contain_text("floatlab compare")


def drop(tab, target, files):
    """As from a file manager. A real drop also goes through the browser's own checks."""
    box = target.bounding_box()
    at = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
    data = {"items": [], "files": list(map(str, files)), "dragOperationsMask": 1}
    session = tab.context.new_cdp_session(tab.page)
    for kind in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": kind, "data": data} | at)


def test_several_files_at_once_fill_both_sides_or_one_slot_or_get_a_message(tab, tmp_path):
    a, b, c = paths = [tmp_path / f"{name}.npy" for name in "abc"]
    for n, path in enumerate(paths):
        np.save(path, np.float32([1, 2, 3 + n]))
    held = tab.locator(".drop.filled span")
    tab.open("compare/")
    drop(tab, tab.locator('[name="open:expected"]'), [a, b])
    expect(held).to_have_text(["a.npy", "b.npy"])
    assert "1 of 3 values" in tab.text("mismatches")
    drop(tab, tab.get_by_label("Actual, as text"), [b, c])  # it misses the zone
    expect(held).to_have_text(["b.npy", "c.npy"])

    give(tab, "actual", paths)
    expect(tab.locator("#notices")).to_have_text("This takes up to 2 files at a time, and got 3.")
    expect(tab.figure("verdict")).to_have_attribute("data-outdated", re.compile("refused"))
    give(tab, "good", paths)
    expect(held).to_have_text(["b.npy", "c.npy", "a.npy, b.npy, c.npy"])

    tab.turn_to("hardware")
    chooser = tab.locator("[type=file]")
    chooser.evaluate("input => input.scrollIntoView({ behavior: 'instant', block: 'center' })")
    drop(tab, chooser, [a, b])
    expect(tab.locator("#notices")).to_have_text("This takes 1 file at a time, and got 2.")

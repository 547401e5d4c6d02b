"""Remake report.png: the top and the model of the page for `example:loans`.

With Chromium on PATH: .venv/bin/python docs/images/screenshot.py
"""

import io
import shutil
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

from sortal.cli.program import run

LEARNERS = ("cart", "c45", "logistic", "naive_bayes", "random_forest")
WIDTH, GAP = 860, 16
# Each column of the picture shows these parts of the page alone.
COLUMNS = (
    "#verdict, #scores",
    "#thresholds, #model",
)
TRIMMED = "nav, #scores .table .note, #thresholds .pair > :nth-child(n + 3), #model .pair"

with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
    report = Path(folder, "loans.html")
    learners = [f"--learner={name}" for name in LEARNERS]
    if status := run(["compare", "example:loans", *learners, "--report", str(report)]):
        raise SystemExit(status)
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
    page, shots = browser.new_page(viewport={"width": WIDTH, "height": 400}, offline=True), []
    for parts in COLUMNS:
        page.goto(report.as_uri())
        page.add_style_tag(
            content=f"main > :not({parts}), {TRIMMED} {{ display: none !important }}"
            "main { padding-block: 1.5em !important } #thresholds { margin: 0; border: 0 }"
        )
        shots.append(Image.open(io.BytesIO(page.screenshot(full_page=True))))

picture = Image.new("RGB", (2 * WIDTH + GAP, max(shot.height for shot in shots)), "white")
picture.paste("#dde2e8", (WIDTH, 0, WIDTH + GAP, picture.height))
for place, shot in enumerate(shots):
    picture.paste(shot, (place * (WIDTH + GAP), 0))
picture.quantize(256, Image.Quantize.MAXCOVERAGE).save(
    Path(__file__).with_name("report.png"), optimize=True
)

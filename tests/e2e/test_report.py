"""The report, as headless Chromium shows it."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

HOSTILE = "<!--<script><img src=x onerror=document.title='taken'>\"&amp;"

# Appended to the page: uses it as a reader would, and leaves what it saw in the DOM.
PROBE = """<script>
for (const canvas of document.querySelectorAll("canvas")) {
  const box = canvas.getBoundingClientRect();
  for (const share of [0, 0.5, 1])
    canvas.dispatchEvent(new PointerEvent("pointermove",
      {clientX: box.left + share * box.width, clientY: box.top + share * box.height}));
}
for (const button of document.querySelectorAll("button")) button.click();
for (const canvas of document.querySelectorAll("canvas"))
  canvas.dataset.drawn = canvas.getContext("2d")
    .getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean);
</script>"""


def shown(path):
    """The DOM after the scripts have run, without the scripts. They must log nothing."""
    browser = shutil.which("chromium") or shutil.which("chromium-browser")
    if not browser:
        pytest.skip("Chromium is not installed")
    page = Path("probed.html").resolve()
    page.write_text(Path(path).read_text("utf-8") + PROBE, "utf-8")
    flags = "--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"
    words = browser, *flags, "--user-data-dir=profile", "--enable-logging=stderr", "--dump-dom"
    done = subprocess.run([*words, page.as_uri()], capture_output=True, text=True, timeout=100)
    assert "CONSOLE" not in done.stderr, done.stderr
    assert 'data-ready="true"' in done.stdout
    return re.sub(r"<script.*?</script>", "", done.stdout, flags=re.S)


def test_the_report_draws_every_panel_and_keeps_names_as_text(spdlrr):
    random, folder = np.random.default_rng(0), Path("in<", "script>")
    folder.mkdir(parents=True)
    for number in range(24):
        pixels = random.normal(128, 4 if number % 2 else 40, (48, 48)).clip(0, 255)
        Image.fromarray(pixels.astype(np.uint8)).save(folder / f"{number}{HOSTILE}.png")
    spdlrr("run", "in<", "--store", f"{HOSTILE}.db")
    spdlrr("cluster", f"{HOSTILE}.db", "-k", 2)
    assert spdlrr.json("report", f"{HOSTILE}.db", "-o", "page.html")["k"] == 2
    assert not re.search(r"https?://", Path("page.html").read_text("utf-8"))

    page = shown("page.html")
    assert page.count('data-drawn="true"') == 4 and 'data-drawn="false"' not in page
    assert page.count('class="cluster"') == 2 and page.count("<figure") == 8
    assert set(re.findall(r'<img src="?([a-z]+)', re.sub(r'(alt|title)="[^"]*"', "", page))) == {
        "data"
    }
    assert "<title>&lt;!--&lt;script&gt;&lt;img src=x" in page


def test_the_report_of_a_single_point_works(spdlrr):
    np.save("one.npy", np.eye(2)[None])
    spdlrr("run", "one.npy", "--store", "s.db")
    spdlrr("report", "s.db", "-o", "page.html")
    assert shown("page.html").count("<figure") == 1

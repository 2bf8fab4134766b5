"""Rebuilds reports/ and the README's screenshot from a fresh run of the demo. The screenshot needs Chromium."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

CHECKOUT = Path(__file__).resolve().parents[1]


def main() -> None:
    reports = CHECKOUT / "reports"
    with tempfile.TemporaryDirectory(prefix="goalloop-reports-") as name:
        demo = Path(name) / "invoices"
        subprocess.run([sys.executable, "-m", "goalloop", "demo", demo], check=True)
        shutil.rmtree(reports, ignore_errors=True)
        shutil.copytree(demo / "reports", reports, ignore=shutil.ignore_patterns("*.ipynb"))
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1100, "height": 760})
        page.goto((reports / "after-regression/review.html").as_uri())
        page.screenshot(path=CHECKOUT / "docs/review.png")


if __name__ == "__main__":
    main()

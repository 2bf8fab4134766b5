"""The pages in real Chromium, for a project whose every text is awkward."""

import os
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from goalloop.evidence.ledger import new_run_id
from goalloop.report.execute import report, run_cycle

MARKUP = "<script>window.ran=1</script><img src=x.png onerror=window.ran=1> $a$ Привет 你好"
AWKWARD = f"{MARKUP} {'W' * 300}"
PAGES = ["cycle", "review"]


@pytest.fixture(scope="module")
def browser():
    missing = pytest.fail if os.environ.get("GOALLOOP_REQUIRE_BROWSER") else pytest.skip
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        missing("playwright is not installed")
    with sync_playwright() as playwright:
        names = ("chromium", "chromium-browser", "google-chrome", playwright.chromium.executable_path)
        program = next(filter(None, map(shutil.which, names)), None)
        if not program:
            missing("there is no Chromium on PATH, and playwright has none of its own")
        launched = playwright.chromium.launch(executable_path=program)
        yield launched
        launched.close()


@pytest.fixture(scope="module")
def pages(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("browser") / ("<b>" + "name" * 30)
    folder.mkdir()
    rows = [f"| B{n:03} | {AWKWARD} | `check.sh` | {'done' if n % 2 else 'todo'} |" for n in range(1, 41)]
    files = {
        "goalloop.yml": "format: 1\n",
        "goal.md": f"# Goal\n\n## Master Objective\n\n{AWKWARD}\n",
        "backlog.md": "\n".join(["| id | title | deliverable | status |", "|---|---|---|---|", *rows, ""]),
        "verifier.md": f"## B001\n\n- [ ] {AWKWARD} verified by `sh check.sh {'x' * 300}`\n\n"
        f"## B002\n\n- [ ] {AWKWARD} verified by `test -s check.sh`\n- [ ] [MANUAL] {AWKWARD}\n",
        "requirement-coverage.md": "| id | priority | question | status |\n|---|---|---|---|\n"
        f"| RC1 | P0 | {AWKWARD} | answered |\n",
        "check.sh": f"echo '</pre>{AWKWARD}'; exit 1\n",
    }
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    cycle = run_cycle(folder, run_id=new_run_id(), items=["B001", "B002"], jobs=1, budget=None)
    return {"cycle": cycle, "review": report(folder)}


@pytest.fixture
def tab(browser):
    opened = browser.new_page()
    yield opened
    opened.close()


@pytest.mark.parametrize("name", PAGES)
def test_a_page_asks_for_nothing_and_users_text_stays_text(tab, pages, name):
    requests, complaints = [], []
    tab.on("request", lambda request: requests.append(request.url))
    tab.on("console", lambda message: complaints.append(message.text))  # where the policy reports what it blocked
    tab.goto(pages[name].as_uri())
    assert len([url for url in requests if not url.startswith("data:")]) == 1
    assert complaints == []
    assert tab.evaluate("[window.ran, document.scripts.length, document.compatMode]") == [None, 0, "CSS1Compat"]
    assert MARKUP in tab.inner_text("main")
    assert tab.evaluate("[...document.images].map(i => i.naturalWidth > 0 && i.alt.includes('proven'))") == [True]


@pytest.mark.parametrize("name", PAGES)
def test_nothing_overflows_on_a_phone_a_projector_or_paper(tab, pages, name):
    tab.goto(pages[name].as_uri())
    for media, width in [("screen", 375), ("screen", 700), ("screen", 1024), ("screen", 1920), ("print", 680)]:
        tab.emulate_media(media=media)
        tab.set_viewport_size({"width": width, "height": 800})
        outside = tab.evaluate(
            """() => {
                const edge = document.querySelector("main").getBoundingClientRect().right + 1;
                const all = [...document.querySelectorAll("main *")];
                return all.filter(e => e.getBoundingClientRect().right > edge).map(e => e.outerHTML.slice(0, 80));
            }"""
        )
        assert outside == [], (media, width)
        assert tab.evaluate("document.documentElement.scrollWidth") <= width


def test_a_users_own_notebook_cannot_make_the_page_load_or_run_anything(tab, tmp_path):
    asked = []

    class Recorder(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Recorder) as server:
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.05}, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        html = f'{MARKUP}<link rel=stylesheet href="{url}/a"><META http-equiv=refresh content="0;url={url}/b">'
        cells = [new_markdown_cell(f"![c]({url}/c)"), new_code_cell(f"import IPython; IPython.display.HTML({html!r})")]
        (tmp_path / "notebooks").mkdir()
        nbformat.write(new_notebook(cells=cells), tmp_path / "notebooks/mine.ipynb")
        tab.goto(report(tmp_path, "mine").as_uri())
        tab.wait_for_timeout(200)
        server.shutdown()
    assert asked == []
    assert tab.evaluate("window.ran") is None
    assert "Привет" in tab.inner_text("main")

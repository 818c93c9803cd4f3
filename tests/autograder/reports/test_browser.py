import json
import os
import re
import shutil
import subprocess
import sys
import time

import pytest

from damage import spread
from instructor import command, rows
from support import fill, load

sync_api = pytest.importorskip("playwright.sync_api")
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
pytestmark = [pytest.mark.e2e, pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on the PATH")]


@pytest.fixture(scope="module")
def browser():
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.mark.parametrize("width", [360, 1200])
def test_pages_fit_the_screen_fetch_nothing_and_run_nothing(browser, reported, width):
    # Without the page's own policy, so that it is the markup that is tested.
    page = browser.new_page(viewport={"width": width, "height": 800}, bypass_csp=True, offline=True)
    events = []
    page.on("dialog", lambda dialog: (events.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: request.is_navigation_request() or events.append(request.url))
    for path in (*reported.glob("feedback/*/hw/hw.html"), *reported.glob("reports/**/index.html")):
        page.goto(path.as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= width, path
    assert events == []


def test_from_the_class_report_to_a_rendered_counterexample_on_paper(browser, reported):
    page = browser.new_page()
    page.goto((reported / "reports/index.html").as_uri())
    page.get_by_role("link", name="hw").click()
    page.locator("#students").get_by_role("link", name="wrong").click()
    page.emulate_media(media="print")
    above, below = (part.bounding_box() for part in page.locator("mfrac").first.locator("> *").all())
    assert above["y"] + above["height"] <= below["y"]
    assert page.locator(".formula math").is_visible()
    assert page.locator("img.plot").first.evaluate("picture => picture.naturalWidth") > 0
    assert page.pdf().startswith(b"%PDF")


def test_on_a_phone_no_formula_or_finding_is_cut_off_and_pictures_show(browser, detailed):
    page = browser.new_page(viewport={"width": 360, "height": 800})
    page.goto((detailed / "feedback/s1/hw/hw.html").as_uri())
    parts = page.locator("mi, mn, .detail, .detail *")
    edges = parts.evaluate_all("all => all.map(e => e.getBoundingClientRect().right)")
    assert len(edges) > 100 and max(edges) <= 360
    assert page.locator(".detail, .formula math").evaluate_all("all => all.every(e => e.scrollWidth <= e.clientWidth)")
    assert page.locator(".detail mark").inner_text() == "StandardScaler()"
    assert page.locator("#cell-why img").evaluate_all("all => all.map(e => e.naturalWidth)") == [1, 1]


@pytest.mark.parametrize("width", [360, 1200])
def test_a_misconception_leads_to_each_students_answer(browser, detailed, width):
    page = browser.new_page(viewport={"width": width, "height": 500})
    page.goto((detailed / "reports/hw/index.html").as_uri())
    page.locator("#mistakes").get_by_role("link", name="s1").click()
    sync_api.expect(page.locator(".answer", has_text="x // 2")).to_be_in_viewport()


@pytest.fixture
def formgrader(root, tmp_path):
    """The address of a Jupyter server in the course, and its token."""
    runtime = tmp_path / "runtime"
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0", "--IdentityProvider.token=test"]
    with (tmp_path / "server.log").open("w") as log:
        server = subprocess.Popen(
            [sys.executable, "-m", "jupyter_server", *options],
            cwd=root, env=os.environ | {"JUPYTER_RUNTIME_DIR": str(runtime)}, stdout=log, stderr=log,
        )  # fmt: skip
    try:
        while not any(runtime.glob("jpserver-*.html")):
            assert server.poll() is None, (tmp_path / "server.log").read_text()
            time.sleep(0.2)
        yield json.loads(next(runtime.glob("jpserver-*.json")).read_text())["url"]
    finally:
        server.terminate()
        server.wait()


def test_the_formgraders_autograde_button_and_a_manual_mark_reach_the_export(browser, root, formgrader):
    work = fill(load(root / "submitted/right/hw/hw.ipynb"), double="def double(x):\n    return 0")
    work["cells"] += work["cells"][2:4]  # duplicated cells stop nbgrader's own autograder
    spread(
        root, {"submitted/absent/hw/hw.ipynb": work, "submitted/absent/hw/timestamp.txt": b"2030-01-01 10:00:00 UTC"}
    )
    page = browser.new_page(extra_http_headers={"Authorization": "token test"})
    page.set_default_timeout(60_000)
    page.route(lambda url: not url.startswith(formgrader), lambda route: route.abort())
    page.goto(f"{formgrader}formgrader/manage_submissions/hw")
    page.locator("tr", has_text="absent").locator("td.autograde a").click()
    page.locator(".modal", has_text="Successfully autograded").wait_for()

    listed = page.request.get(f"{formgrader}formgrader/api/submitted_notebooks/hw/hw").json()
    page.goto(f"{formgrader}formgrader/submissions/{next(s['id'] for s in listed if s['student'] == 'absent')}/")
    for name, points in (("why", "1.5"), ("draw", "1")):
        field = page.locator(f"input#{name}.score")
        sync_api.expect(field).to_have_class(re.compile("needs_manual_grade"), timeout=60_000)
        with page.expect_response(lambda response: "/api/grade/" in response.url and response.ok):
            field.fill(points)
            field.blur()

    command(root, "export", expect=1)
    assert {row["student_id"]: row["score"] for row in rows(root / "grades.csv")}["absent"] == "4.5"


def test_the_formgraders_feedback_button_keeps_unmarked_work_from_showing_as_0(browser, root, formgrader):
    path = root / "feedback/wrong/hw/hw.html"
    ours = path.read_bytes()
    path.write_text("older")
    page = browser.new_page(extra_http_headers={"Authorization": "token test"})
    page.set_default_timeout(60_000)
    page.route(lambda url: not url.startswith(formgrader), lambda route: route.abort())
    page.goto(f"{formgrader}formgrader/manage_submissions/hw")
    page.locator("tr", has_text="wrong").locator("td.generate-feedback a").click()
    page.locator(".modal", has_text="Successfully generated").wait_for()
    assert path.read_bytes() == ours and b"to be marked" in ours

"""The page in Chromium, against `mercer mark` itself. Only the keyboard is used."""

import contextlib
import os
import re
import shutil
import subprocess
import sys

import pytest

from support import text, written

sync_api = pytest.importorskip("playwright.sync_api")
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
pytestmark = [pytest.mark.e2e, pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on the PATH")]
HOSTILE = (
    "<script>alert(1)</script><img src=x onerror=alert(2)> [a](javascript:alert(3)) ![b](http://localhost/b.png) "
    r"$\text{<img src=x onerror=alert(4)>}$ " + "long" * 200 + f"\n\n$${' = '.join('abcdefghijklmnop')}$$"
)
# The answer on the screen, or "done". Nothing while it is still the one before.
SHOWING = """before => {
    const showing = document.getElementById("marking").dataset.showing;
    return showing && showing !== before && [showing, document.getElementById("answer").innerText];
}"""


@pytest.fixture(scope="module")
def browser():
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


class Server:
    def __init__(self, root):
        self.root = root
        self.start()

    def start(self):
        env = os.environ | {"JUPYTER_RUNTIME_DIR": str(self.root / "runtime")}
        command = [sys.executable, "-m", "mercer", "mark", "hw"]
        self.process = subprocess.Popen(command, cwd=self.root, env=env, stdout=subprocess.PIPE, text=True)
        self.address = next(line.strip() for line in self.process.stdout if line.startswith("http"))

    def kill(self):
        self.process.kill()
        self.process.communicate()


class Tab:
    def __init__(self, page, address, name):
        self.page, self.showing, self.events = page, "", []
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: self.events.append(error.message))
        page.on("dialog", lambda dialog: (self.events.append(dialog.type), dialog.accept()))
        page.on("request", lambda request: request.url.startswith(address) or self.events.append(request.url))
        page.goto(address)
        page.keyboard.type(f"{name}\n")
        page.wait_for_selector(".question:focus")

    def type(self, keys):
        for key in keys:
            self.page.keyboard.press("Tab" if key == "\t" else key)

    def next_answer(self):
        """None at the question's end."""
        self.showing, answer = self.page.wait_for_function(SHOWING, arg=self.showing, polling=10).json_value()
        return None if self.showing == "done" else answer.strip()

    def sees(self, selector, words):
        sync_api.expect(self.page.locator(selector)).to_contain_text(words, timeout=60_000)

    def settle(self):
        self.sees("#saved", "All saved")


@pytest.fixture
def open_tabs(browser):
    """Starts a server, and opens its page for each of some markers."""
    with contextlib.ExitStack() as stack:

        def open_tabs(staff, *names, **options):
            stack.callback((server := Server(staff.root)).kill)
            pages = [stack.enter_context(browser.new_context(**options)).new_page() for _ in names]
            return server, *(Tab(page, server.address, name) for page, name in zip(pages, names, strict=True))

        yield open_tabs


def test_two_markers_mark_a_class_of_250_through_a_restart(prose_staff_of, open_tabs):
    def deserved(answer):
        return [("1", "2"), ("2", "1.5"), ("0", "0")][int(re.search(r"\d+", answer)[0]) % 3]

    staff = prose_staff_of()
    answers = {f"s{n:03}": f"Reason {n % 240} is that $\\|w\\|$ is small." for n in range(250)}  # ten pairs are alike
    staff.hand_in(**answers)
    server, *tabs = open_tabs(staff, "Ann", "Bob")
    for tab in tabs:
        tab.type("\n")
    on_screen, marked = {tab: tab.next_answer() for tab in tabs}, []
    while tabs_at_work := [tab for tab in tabs if on_screen[tab]]:
        if is_midway := len(marked) == 120:
            server.kill()
        for tab in tabs_at_work:
            tab.type(f"{deserved(on_screen[tab])[0]}\n")
            marked.append(on_screen[tab])
        if is_midway:
            for tab in tabs:
                tab.sees("#problems", "Not saved yet")
            server.start()
        for tab in tabs_at_work:
            on_screen[tab] = tab.next_answer()
    for tab in tabs:
        tab.settle()
    assert len(marked) == len(set(marked)) == 240
    assert staff.totals(grade=False) == {student: deserved(answer)[1] for student, answer in answers.items()}
    markers = [marker for *_, marker in staff.marks().values()]
    assert min(markers.count("Ann"), markers.count("Bob")) > 100
    assert [tab.events for tab in tabs] == [[], []]


def test_a_rubric_grows_and_changes_and_each_step_can_be_undone(prose_staff_of, open_tabs):
    staff = prose_staff_of(text("Why?"), written("why", "So."), text("How?"), written("how", "Thus."))
    staff.hand_in(**{who: staff.answering(why=why, how="Thus.") for who, why in zip("abc", "AAC", strict=True)})
    _, ann = open_tabs(staff, "Ann")
    ann.type("\n")
    assert ann.next_answer() == "A"
    ann.type("\n")
    ann.sees("#hint", "Choose an item")
    ann.type("aToo short.\t0,25\n\n")
    assert ann.next_answer() == "C"
    ann.type("cRight idea.")
    ann.page.keyboard.press("Escape")
    ann.type("p1.2\n")
    assert ann.next_answer() is None
    ann.type("r\t\t\t\t\t1\n")  # from the first item's comment to the third's points
    ann.sees("#items", "Too short.\n−1")
    assert [mark[:2] for mark in staff.marks().values()] == [("1", "Too short.")] * 2 + [("1.2", "Right idea.")]
    ann.type("uu")
    assert ann.next_answer() == "C"
    ann.settle()
    assert [mark[0] for mark in staff.marks().values()] == ["1.75", "1.75", ""]
    ann.type("0\n")
    assert ann.next_answer() is None
    ann.type("\n")
    assert ann.next_answer() == "Thus."
    ann.sees("#copies", "3 identical")
    ann.type("n")
    ann.page.get_by_label("b", exact=True).press("Space")
    ann.type("1\n")
    ann.sees("#left", "1 of 3 to mark")
    ann.settle()
    assert staff.totals(grade=False) == {"a": "3.75", "b": "", "c": "2"}
    assert ann.events == []


def test_a_mark_for_what_has_changed_on_the_screen_is_not_saved_and_says_so(prose_staff_of, open_tabs):
    staff = prose_staff_of()
    staff.hand_in(a="First try.")
    server, ann = open_tabs(staff, "Ann")
    ann.type("\n")
    assert ann.next_answer() == "First try."
    staff.marker("Bob").give("a", "0", remark="Bob's words.")
    ann.sees("#standing", "just been given 0 by Bob")
    ann.type("1\n")
    ann.sees("#hint", "Not saved")
    ann.type("\n")  # once more, without reading
    ann.sees("#hint", "Choose an item")
    assert ann.page.input_value("#remark") == "Bob's words."
    assert staff.marks()["a"][::2] == ("0", "Bob")

    server.kill()
    ann.type("p2\n")
    ann.sees("#problems", "Not saved yet: 1 change")
    staff.hand_in(a="Second try.")
    server.start()
    ann.sees("#problems", "Not saved: 2 for answer 1 of why. The answer has changed")
    ann.page.reload()
    ann.sees("#problems", "Not saved: 2 for answer 1 of why")
    ann.sees("#answer", "Second try.")
    ann.sees("#standing", "changed since it was given 0 by Bob")
    assert staff.sql("select manual_score, needs_manual_grade from grade") == [(0, 1)]


def test_a_students_text_stays_text_and_the_page_fits_a_narrow_window(prose_staff_of, open_tabs):
    staff = prose_staff_of()
    staff.hand_in(**{"<img src=x onerror=alert(5)>": HOSTILE})
    # Without the page's own policy, so that it is the markup that is tested.
    _, ann = open_tabs(staff, "<img src=x onerror=alert(6)>", bypass_csp=True, viewport={"width": 360, "height": 700})
    ann.type("\n")
    assert "<script>alert(1)</script>" in ann.next_answer()
    ann.type("nw")
    ann.sees("#notebooks", "<script>")
    ann.page.keyboard.press("Escape")
    ann.sees("#names", "alert(5)")
    assert ann.page.evaluate("document.documentElement.scrollWidth") <= 360
    assert ann.page.locator("#answer mi").last.bounding_box()["x"] < 360
    ann.type("1\n")
    assert ann.next_answer() is None
    ann.type("\n")
    ann.sees("#overview", "alert(6)> (1)")
    assert ann.page.locator("img[src], a[href^=javascript]").count() == 0 and ann.events == []

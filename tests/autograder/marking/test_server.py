import asyncio
import http.client
import json
import threading
from urllib.parse import urlsplit

import pytest

from mercer.base.errors import MercerError
from mercer.course.config import load_course
from mercer.marking.server import address_of, listen, serve


@pytest.fixture(autouse=True)
def own_runtime_folder(monkeypatch, tmp_path):
    monkeypatch.setenv("JUPYTER_RUNTIME_DIR", str(tmp_path / "runtime"))


@pytest.fixture
def ask(staff):
    """Makes a request of a server on `staff`'s course. Gives the status and the body."""
    sockets, token = listen(load_course(staff.root), "hw", None, anew=False)
    address, loop = urlsplit(address_of(sockets, token)), asyncio.new_event_loop()
    task = loop.create_task(serve(staff.marker().session, sockets, token))
    (thread := threading.Thread(target=loop.run_until_complete, args=[asyncio.wait([task])])).start()

    def ask(name, body=None, path=address.path, **headers):
        connection = http.client.HTTPConnection(address.netloc, timeout=60)
        connection.request("POST" if body else "GET", path + name, body and json.dumps(body), headers)
        with connection.getresponse() as response:
            ask.headers, found = response.headers, (response.status, response.read().decode())
        connection.close()
        return found

    yield ask
    loop.call_soon_threadsafe(task.cancel)
    thread.join()
    loop.close()


def test_only_the_page_itself_with_its_token_can_read_or_mark(staff, ask):
    pile = staff.marker().piles()["c"]
    mark = pile | {"question": "hw/why", "action": "x", "marker": "Ann", "items": ["1"], "typed": None}
    strangers = [
        {"path": "/"},
        {"path": "/wrong/"},
        {"path": "/%C3%A9/"},
        {"Origin": "null"},
        {"Host": "other.invalid"},
    ]
    for stranger in [*strangers, {"Origin": "http://127.0.0.1:1"}]:
        assert [ask("", **stranger)[0], ask("give", mark, **stranger)[0]] == [403, 403], stranger
    for fault in ({"typed": "2"}, {"marker": " "}, {"items": 1}, {"remark": "x" * 10_001}):
        assert ask("give", mark | fault)[0] == 400, fault
    assert staff.marks()["c"][0] == ""
    assert ask("../server.py")[0] == 404
    assert ask("")[0] == 200 and "script-src 'self'" in ask.headers["Content-Security-Policy"]
    assert ask("give", mark) == (200, "{}") and staff.marks()["c"][0] == "2"
    assert ask("give", mark | {"action": "y"}) == (409, '{"problem": "Ann has given it 2 in the meantime."}')


def test_the_address_is_on_loopback_and_the_same_after_a_restart(staff):
    def address(port=None, anew=False):
        [socket], token = listen(load_course(staff.root), "hw", port, anew=anew)
        with socket:
            with pytest.raises(MercerError, match="Give another"):
                listen(load_course(staff.root), "hw", socket.getsockname()[1], anew=False)
            return *socket.getsockname(), token

    first = address()
    assert first[0] == "127.0.0.1" and address() == first and address(anew=True)[2] != first[2]
    assert [path.stat().st_mode & 0o777 for path in (staff.root / "runtime").iterdir()] == [0o600]


def test_before_grading_the_command_says_what_to_do(prose_staff_of):
    assert "mercer grade hw" in prose_staff_of().run("mark", "hw", expect=2)

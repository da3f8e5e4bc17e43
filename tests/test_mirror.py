"""The server's copy of the work that a student saves in the pages."""

import json
import os
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from tests.browser.served import serving
from tools import server
from tools.mirror import Mirror

RECORD = {"code": "é = '\ud83d'\n", "passed": None, "reference": False}


@pytest.fixture
def file(tmp_path):
    return tmp_path / "workbooks" / "work.json"


@pytest.fixture
def ask(tmp_path, file):
    def ask(method, body=None, path="/_work", **headers):
        headers = {"Authorization": f"Bearer {mirror.key}"} | headers
        connection = HTTPConnection(urlsplit(url).netloc, timeout=30)
        try:
            connection.request(method, path, body and json.dumps(body).encode(), headers)
            response = connection.getresponse()
            return json.load(response) if response.status == 200 else response.status
        finally:
            connection.close()

    with serving(tmp_path, mirror := Mirror(file)) as url:
        yield ask


def test_each_answer_is_added_to_those_in_the_file(ask, file):
    assert ask("GET") == {"version": 1, "answers": {}} and not file.exists()
    ask("PUT", {"exercise-1-1": RECORD})
    ask("PUT", {"exercise-1-2": RECORD})
    expected = {"version": 1, "answers": {"exercise-1-1": RECORD, "exercise-1-2": RECORD}}
    assert ask("GET") == json.loads(file.read_bytes()) == expected
    assert list(file.parent.iterdir()) == [file]
    assert os.name == "nt" or file.stat().st_mode & 0o077 == 0


def test_only_the_books_own_pages_reach_it_and_only_with_answers(ask, file):
    for body in (None, [RECORD], {"a": {"code": "x"}}, {"a": RECORD | {"code": 1}}):
        assert ask("PUT", body) == 400
    assert ask("PUT", {"a": RECORD}, path="/index.html") == 404
    strangers = [{"Host": "other.invalid"}, {"Origin": "http://other.invalid"}, {"Origin": "null"}]
    for header in [*strangers, {"Authorization": ""}, {"Authorization": "Bearer é"}]:
        assert ask("GET", **header) == ask("PUT", {"a": RECORD}, **header) == 403
    assert ask("OPTIONS") == 501  # so a browser sends no PUT for another site
    assert not file.exists()


def test_the_printed_link_gives_the_key_and_the_browsers_gives_it_once(tmp_path, file):
    with server.listen(tmp_path, 0) as book:
        book.mirror = Mirror(file)
        once, key = book.link_for_once(), book.mirror.key
        links = [book.url, "/?key=x", once, once, "/?key=", book.link, book.link]
        assert [*map(book.key_for, links)] == [None, None, key, None, None, key, key]


@pytest.mark.parametrize("content", ['{"version": 1, "ans', '{"version": 2, "answers": {}}'])
def test_a_damaged_or_newer_file_is_left_alone_and_named_once(ask, file, capsys, content):
    file.parent.mkdir()
    file.write_text(content)
    assert ask("GET") == ask("PUT", {"a": RECORD}) == 500
    assert file.read_text() == content
    assert capsys.readouterr().out.count(str(file)) == 1

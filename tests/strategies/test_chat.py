"""The ready proposer, against a server of the test's own on loopback."""

import json
import threading
import traceback
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import learnkit as lk
from learnkit.spaces import Text
from strategies.proposer import Brief, ChatModel, Proposer, ProposerUnavailable

pytest.importorskip("openai")

KEY = "made-up-key-for-tests"
SLOW = "slow"
BRIEF = Brief(number=0, task="Guess a number.", syntax="", parents=(), failures=())
PROBLEM = """
import learnkit as lk
from learnkit.spaces import Text
problem = lk.Problem(Text(), "0", {"all": range(200)}, lambda text, case: 1 + abs(float(text) - 4 - case / 1000))
"""


def said(content, finish_reason="stop", **more):
    message = {"role": "assistant", "content": content, **more}
    return 200, {"choices": [{"index": 0, "finish_reason": finish_reason, "message": message}]}


def refused(status, code=None):
    return status, {"error": {"message": f"Trouble with {KEY}", "code": code}}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers["Authorization"], request))
        status, body = self.server.answers.pop(0)
        if status is SLOW:
            self.rfile.read(1)  # This returns when the client hangs up.
        if status in (None, SLOW):
            return
        data = body.encode() if isinstance(body, str) else json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "text/html" if isinstance(body, str) else "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.send_header("retry-after-ms", "1")
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.answers, server.requests, server.url = [], [], f"http://127.0.0.1:{server.server_port}/v1"
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_rate_limits_and_server_errors_are_retried(server):
    server.answers += [refused(429), refused(503), said("<think>3? 5?</think>4")]
    assert ChatModel("tiny", server.url, temperature=0.5)(BRIEF) == ["4"]
    request = {"model": "tiny", "messages": [{"role": "user", "content": str(BRIEF)}], "temperature": 0.5}
    assert server.requests == [("/v1/chat/completions", f"Bearer {KEY}", request)] * 3


@pytest.mark.parametrize(
    ("answer", "message", "ends_the_search"),
    [
        (said("```\ndef f(", "length"), "cut off", False),
        (said("```\ndef f(", "model_length"), "cut off", False),
        (said("```\ndef f(", "error"), "cut off", False),
        (said("<think>```\n3\n```"), "middle of its reasoning", False),
        (said(None), "empty", False),
        (said(" \n"), "empty", False),
        (said(None, refusal="No."), "refused", False),
        ((200, {"choices": []}), "holds no reply", False),
        ((200, "<html>"), "holds no reply", False),
        ((None, ""), "APIConnectionError", False),
        (refused(429), "RateLimitError", False),
        (refused(400), "BadRequestError", False),
        (refused(429, "insufficient_quota"), "quota", True),
        (refused(402), "credit", True),
        (refused(401), "Check OPENAI_API_KEY", True),
        (refused(404), "model's name", True),
    ],
)
def test_a_fault_is_named_without_the_key(server, answer, message, ends_the_search):
    server.answers.append(answer)
    with pytest.raises(lk.LearnkitError, match=message) as caught:
        ChatModel("tiny", server.url, retries=0)(BRIEF)
    assert isinstance(caught.value, ProposerUnavailable) == ends_the_search
    assert KEY not in "".join(traceback.format_exception(caught.value))


def test_says_when_the_server_has_gone(server):
    server.shutdown()
    server.server_close()
    with pytest.raises(ProposerUnavailable, match=r"No server answers at 127\.0\.0\.1"):
        ChatModel("tiny", server.url, retries=0)(BRIEF)


def test_a_local_server_needs_no_key(server, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    server.answers.append(said("4"))
    assert ChatModel("tiny", server.url)(BRIEF) == ["4"]


def test_the_command_line_asks_the_model_and_keeps_the_key_out_of_everything(server, cli, tmp_path):
    (tmp_path / "guess.py").write_text(PROBLEM)
    server.answers += [refused(400), said(KEY), said("Try\n```\n4\n```")]
    flags = ["--model", "tiny", "--base-url", server.url, "--proposals", 3, "--budget", 400]
    files = ["--journal", tmp_path / "run.db", "--report", tmp_path / "run.html"]
    for _ in range(2):
        status, out, err = cli("learn", tmp_path / "guess.py", *flags, *files, "--json")
        assert (status, json.loads(out)["best"]) == (0, "4")
        assert KEY not in out + err
    assert len(server.requests) == 3
    assert not any(KEY.encode() in path.read_bytes() for path in tmp_path.glob("run.*"))
    assert "needs --model" in cli("learn", tmp_path / "guess.py", "--base-url", server.url)[2]


@pytest.mark.parametrize(
    ("content", "answer"),
    [
        ("<thinking>```\n3\n```</thinking>\n4", "4"),
        ("<think>3</think>\n<think>5</think>4", "4"),
        ("3? 5?\n</think>\n\n4", "4"),
        ("<think>3</think>Stop at </think> and go on.", "Stop at </think> and go on."),
        ("Stop at </think> and go on.", "Stop at </think> and go on."),
        ('text.split("</think>")[1]', 'text.split("</think>")[1]'),
        ("```\nEnd with\n</think>\nand answer.\n```", "```\nEnd with\n</think>\nand answer.\n```"),
        ("Write <think>a</think>b", "Write <think>a</think>b"),
        ([{"type": "thinking", "thinking": [{"type": "text", "text": "3"}]}, {"type": "text", "text": "4"}], "4"),
    ],
)
def test_only_leading_reasoning_is_dropped(server, content, answer):
    server.answers.append(said(content))
    assert ChatModel("tiny", server.url)(BRIEF) == [answer]


@pytest.mark.parametrize(
    ("url", "sent"),
    [
        ("http://models.invalid/v1", False),
        ("http://192.0.2.1:8000/v1", False),
        ("http://localhost.models.invalid/v1", False),
        ("http://localhost@models.invalid/v1", False),
        ("https://models.invalid/v1", True),
        ("http://localhost:8000/v1", True),
        ("http://[::1]:8000/v1", True),
    ],
)
def test_the_key_does_not_leave_this_machine_in_the_clear(monkeypatch, url, sent):
    """No socket is opened: only the headers are read."""
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_BASE_URL", url)
    for model in (ChatModel("tiny", url), ChatModel("tiny")):
        assert (KEY in str(model._client.auth_headers)) == sent


def test_a_proxy_does_not_see_the_key_of_a_local_server(server, monkeypatch):
    monkeypatch.delenv("no_proxy")
    monkeypatch.delenv("NO_PROXY", raising=False)
    monkeypatch.setenv("http_proxy", server.url.removesuffix("/v1"))  # A proxy is sent the whole URL as its path.
    server.answers.append(said("4"))
    ChatModel("tiny", server.url)(BRIEF)
    assert server.requests[0][0] == "/v1/chat/completions"


def guess(server, proposals, journal=None, **settings):
    problem = lk.Problem(Text(), "0", {"all": range(200)}, lambda text, case: 1 + abs(float(text) - 4 - case / 1000))
    strategy = Proposer(model="tiny", base_url=server.url, proposals=proposals, **settings)
    return lk.learn(problem, strategy, budget=400, journal=journal)


@pytest.mark.parametrize(("status", "proposals", "requests"), [(402, 5, 1), (400, 5, 3), (422, 2, 2), (503, 5, 15)])
def test_a_server_that_fails_every_request_costs_no_proposal(server, tmp_path, status, proposals, requests):
    server.answers += [refused(status)] * requests
    with pytest.raises(ProposerUnavailable, match=str(status)):
        guess(server, proposals, tmp_path / "run.db")
    server.answers += [said(str(4 - number / 10)) for number in range(proposals)]
    assert guess(server, proposals, tmp_path / "run.db").notes["proposer"]["tested"] == proposals
    assert len(server.requests) == requests + proposals


def test_a_request_that_alone_is_refused_costs_its_proposal(server):
    server.answers += [refused(400), said("3"), *[refused(400)] * 4, said("4"), refused(400)]
    result = guess(server, 8)
    assert (result.best, result.notes["proposer"]["unanswered"]) == ("4", 6)


def test_a_call_that_is_given_up_is_not_retried(server):
    server.answers += [(SLOW, "")] * 5
    guess(server, 1, timeout=0.5)
    for thread in threading.enumerate():
        if thread.name == "proposer":
            thread.join(10)
    assert len(server.requests) == 1

"""Where keys go, and where they must not."""

import importlib
import socketserver
import subprocess
import sys
import threading

import pytest

from explain_eval.providers.settings import ModelSettings
from tests.loopback import KEY, Loopback, Reply, error

INCIDENTAL = ("x-stainless", "user-agent", "accept", "connection", "content-length")
AMBIENT = {
    "OPENAI_ORG_ID": "ambient-organisation",
    "OPENAI_PROJECT_ID": "ambient-project",
    "OPENAI_ADMIN_KEY": "ambient-admin",
    "OPENAI_CUSTOM_HEADERS": "X-Gateway: ambient-gateway\nAuthorization: Bearer ambient-bearer",
    "ANTHROPIC_AUTH_TOKEN": "ambient-token",
    "ANTHROPIC_CUSTOM_HEADERS": "X-Gateway: ambient-gateway\nX-Api-Key: ambient-key",
}


@pytest.fixture
def ambient(monkeypatch):
    for name, value in AMBIENT.items():
        monkeypatch.setenv(name, value)


def test_the_usual_address_gets_the_usual_key(ask, server):
    ask(1)
    assert server.calls[0].headers["authorization"] == f"Bearer {KEY}"


@pytest.mark.parametrize("batch", [False, True])
@pytest.mark.parametrize("own_key", [None, "its-own-key"])
def test_a_named_model_gets_its_own_key_and_nothing_else(
    asker_for, provider, server, ambient, monkeypatch, own_key, batch
):
    monkeypatch.setenv("LOCAL_KEY", "its-own-key")
    with Loopback() as local:
        settings = ModelSettings(
            provider=provider,
            model="m",
            base_url=local.env()[f"{provider.upper()}_BASE_URL"],
            api_key_env=own_key and "LOCAL_KEY",
        )
        ask = asker_for("local", local=settings)
        ask(1, batch=batch)
    assert ask.outcomes == ["ok"]
    assert not server.requests
    for _, _, headers in local.requests:
        assert headers.get("authorization") == (own_key and f"Bearer {own_key}")
        assert KEY not in str(headers)
        assert "ambient" not in str(headers)


def test_a_redirect_is_not_followed(ask, server):
    with Loopback() as elsewhere:
        server.script(Reply(status=307, headers={"Location": f"{elsewhere.url}/v1/messages"}))
        assert ask(5).reason == "redirected"
    assert not elsewhere.requests


def test_secrets_that_a_server_echoes_are_hidden(ask, server, ambient):
    server.script(
        Reply(text=f"your key is {KEY}", stop=KEY),
        Reply(status=500, body=("x" * 375 + KEY).encode()),
        Reply(headers={f"bad header {KEY}": "x"}),
        error(200, {"nested": KEY}),
        error(401, f"{KEY} and ambient-gateway are wrong", code=KEY),
    )
    stop = ask(5, concurrency=1, retries=0)
    assert ask.outcomes == ["ok", "server_error", "network_error", "server_error", "bad_key"]
    assert ask.attempts[0].reply == "your key is [hidden]"
    everything = repr((stop, ask.attempts, ask.model))
    assert KEY[:10] not in everything
    assert "ambient" not in everything


def test_a_placeholder_key_does_not_corrupt_replies(ask_one_sdk, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "none")
    server.script(Reply(text="none were pruned"))
    ask_one_sdk(1)
    assert ask_one_sdk.attempts[0].reply == "none were pruned"


def test_a_client_that_cannot_be_built_is_a_one_line_error(asker_for, monkeypatch, tmp_path):
    monkeypatch.setenv("OPENAI_BASE_URL", "https://127.0.0.1:1/v1")
    ask = asker_for("openai")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "missing.pem"))
    assert "certificate" in ask(1).message


@pytest.mark.parametrize("variables", [{}, *({name: value} for name, value in AMBIENT.items())], ids=list)
def test_the_server_is_addressed_as_its_sdk_would(ask, server, provider, monkeypatch, variables):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    ask(1)
    sdk = importlib.import_module(provider)
    with sdk.Client(api_key=KEY) as client:
        calls = client.messages if provider == "anthropic" else client.chat.completions
        calls.create(**server.calls[0].body)
    ours, theirs = (
        {name: value for name, value in call.headers.items() if not name.startswith(INCIDENTAL)}
        for call in server.calls
    )
    assert ours == theirs
    assert server.requests[0][:2] == server.requests[1][:2]


@pytest.mark.parametrize("bypass", ["", "127.0.0.1"])
def test_the_proxy_variables_apply(ask_one_sdk, server, monkeypatch, bypass):
    with Loopback() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", bypass)
        monkeypatch.delenv("NO_PROXY", raising=False)
        ask_one_sdk(1)
    assert (len(proxy.calls), len(server.calls)) == ((0, 1) if bypass else (1, 0))


class Socks(socketserver.StreamRequestHandler):
    """Takes a login and a name, and then answers as the loopback server that it was given."""

    rbufsize = 0

    def handle(self):
        read, write = self.rfile.read, self.wfile.write
        read(read(2)[1])
        write(b"\x05\x02")
        login = read(read(2)[1]), read(read(1)[0])
        write(b"\x01\x00")
        self.server.asked.append((*login, read(read(5)[4])))
        read(2)
        write(b"\x05\x00\x00\x01" + bytes(6))
        self.server.behind.finish_request(self.request, self.client_address)


@pytest.mark.parametrize("scheme", ["socks5", "socks5h", "socks4", "ftp"])
def test_a_socks_proxy_is_used_and_an_unknown_kind_is_never_bypassed(asker_for, server, monkeypatch, scheme):
    monkeypatch.setenv("OPENAI_BASE_URL", f"http://localhost:{server.server_port}/v1")
    for name in ("http_proxy", "no_proxy"):
        monkeypatch.setenv(name, "")
    with Loopback() as behind, socketserver.TCPServer(("127.0.0.1", 0), Socks) as proxy:
        proxy.asked, proxy.behind = [], behind
        monkeypatch.setenv("all_proxy", f"{scheme}://me:p%40ss@127.0.0.1:{proxy.server_address[1]}")
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        ask = asker_for("openai")
        stop = ask(1)
        proxy.shutdown()
    assert not server.requests
    if scheme.startswith("socks5"):
        assert (ask.outcomes, proxy.asked) == (["ok"], [(b"me", b"p@ss", b"localhost")])
    else:
        assert "socks5" in stop.message and "p%40ss" not in stop.message and not proxy.asked


def test_a_proxy_that_tunnels_https_is_not_shown_the_key(asker_for, server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url.replace("http", "https"))
    with Loopback() as proxy:
        monkeypatch.setenv("https_proxy", proxy.url.replace("//", "//me:the-proxys-password@"))
        monkeypatch.setenv("no_proxy", "")
        ask = asker_for("openai")
        ask(1, retries=0)
    assert [method for method, _, _ in proxy.requests] == ["CONNECT"]
    assert KEY not in str(proxy.requests)
    assert "password" not in ask.attempts[0].detail


def test_no_sdk_is_imported_until_it_has_something_to_add(server):
    script = """
import os, sys
import explain_eval.providers.calls
from explain_eval.providers.model_server import ModelServer
from explain_eval.providers.models import resolve_model
from explain_eval.providers.settings import Limits

heavy = {"anthropic", "openai", "genai_prices"}
ModelServer(resolve_model("openai", {}), Limits())
print(heavy & set(sys.modules))
os.environ["OPENAI_ORG_ID"] = "ours"
ModelServer(resolve_model("openai", {}), Limits())
print(heavy & set(sys.modules))
"""
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert printed.stdout.splitlines() == ["set()", "{'openai'}"]

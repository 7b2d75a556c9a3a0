"""Everything here is aimed at servers and files that the tests set up, on the loopback address."""

import os
import socket
from urllib.parse import quote

import pytest
from serving import TOKEN, psutil, start  # noqa: F401

from slabwork.service.guards import Access

UPLOAD = "/api/collections/c/files"


@pytest.fixture(scope="module")
def server(start):  # noqa: F811
    return start("--max-upload", 2)


@pytest.fixture
def taken_port():
    """With it, a server whose guard had failed could still listen nowhere."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener.getsockname()[1]


def test_it_listens_on_loopback_alone_and_keeps_its_folder_private(server):
    sockets = psutil.Process(server.process.pid).net_connections()
    assert [one.laddr.ip for one in sockets if one.status == "LISTEN"] == ["127.0.0.1"]
    assert (server.data / "slabwork-service").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    ("options", "token", "words"),
    [
        (["--host", "0.0.0.0"], None, "a token is needed"),
        (["--host", "0.0.0.0"], "", "16 or more"),
        (["--allow-host", "docs.test"], None, "a token is needed"),
        ([], None, "another --port"),
    ],
)
def test_it_will_not_start(slabwork, tmp_path, taken_port, options, token, words):
    environment = os.environ | ({} if token is None else {"SLABWORK_TOKEN": token})
    result = slabwork("serve", "--port", taken_port, "--data", tmp_path / "data", *options, status=1, env=environment)
    assert words in result.stderr
    assert not (tmp_path / "data").exists()


def test_with_a_token_any_address_is_allowed_and_still_no_foreign_name():
    access = Access("0.0.0.0", TOKEN, frozenset({"docs.test"}))
    assert [access.knows(host) for host in ("192.0.2.1:8000", "DOCS.test", "other.test")] == [True, True, False]


@pytest.mark.parametrize(
    "host", ["other.test", "localhost.other.test", "127.0.0.1.other.test", "a@localhost", "192.0.2.1", "[", ""]
)
def test_a_foreign_host_is_refused(server, host):
    for path in ("/", "/api/collections", "/sparql"):
        server.request("GET", path, headers={"Host": host}).refused(403)


@pytest.mark.parametrize("host", ["localhost:9", "LOCALHOST", "[::1]:80", "127.0.0.1"])
def test_its_own_names_are_accepted(server, host):
    assert server.request("GET", "/api/collections", headers={"Host": host}).status == 200


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://other.test"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:9"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_a_request_from_another_site_is_refused(server, headers):
    for method, path in [
        ("PUT", "/api/collections/x"),
        ("POST", "/api/slas/extract"),
        ("OPTIONS", "/sparql"),
        ("GET", "/sparql"),
    ]:
        reply = server.request(method, path, headers=headers)
        reply.refused(403)
        assert "access-control-allow-origin" not in reply.headers
    assert server.get("/api/jobs")["items"] == []
    server.request("GET", "/api/collections/x").refused(404)


def test_a_token_guards_all_but_the_pages_own_files(start, tmp_path):  # noqa: F811
    (tmp_path / "token").write_text(f"\ufeff{TOKEN}\r\n")
    server = start("--token-file", tmp_path / "token", "--allow-host", "docs.test")
    right = {"Authorization": f"Bearer {TOKEN}", "Host": "docs.test"}
    document = server.request("GET", "/openapi.json", headers=right).json
    assert document["security"] == [{"token": []}]
    for path, operations in document["paths"].items():
        for method in operations:
            server.request(method.upper(), quote(path)).refused(401)
    for wrong in (f"Bearer {TOKEN}x", "Bearer ", TOKEN, "Basic !!é", "Bearer é"):
        server.request("GET", "/api/collections", headers={"Authorization": wrong}).refused(401)
    server.request("GET", "/static/../api/collections").refused(404)
    assert server.request("GET", "/").status == 200
    assert TOKEN not in server.log.read_text()


def test_an_uploaded_name_cannot_leave_the_data_folder(server):
    (kept := server.data.parent / "kept.txt").write_text("as it was")
    up = "../" * 5
    for name in (
        f"{up}kept.txt",
        str(kept),
        f"a/{up}../kept.txt",
        "..\\kept.txt",
        "..",
        "",
        "a//b",
        "a\0",
        "a\nb",
        ".git/x",
        "x" * 256,
    ):
        for written in (quote(name), quote(name, safe="")):
            for shelf in (UPLOAD, "/api/slas/files"):
                assert server.request("PUT", f"{shelf}/{written}", "changed").status in (400, 404), name
                server.request("GET", f"{shelf}/{written}").refused(404)
                server.request("DELETE", f"{shelf}/{written}").refused(404)
    for name in ("..", ".", "%2e%2e", "..%5c", "a%00"):
        server.request("PUT", f"/api/collections/{name}/files/a.txt", "changed").refused(400)
        server.request("DELETE", f"/api/collections/{name}").refused(404)
    assert server.request("GET", "/static/..%2fapp.py").status == 404
    assert kept.read_text() == "as it was"
    assert [path for path in server.data.parent.rglob("*") if path.is_file() and path.read_bytes() == b"changed"] == []


def test_a_request_cannot_name_code_or_a_path(server, tmp_path):
    (code := tmp_path / "mine.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')\nstage = None")
    for name in (f"{code}:stage", "slabwork.stages.text:Tokenize", "__class__"):
        assert "no pipeline" in server.request("POST", "/api/annotate", {"text": "a", "pipeline": name}).refused(400)
    server.upload("collections/c", {"a.txt": "words"})
    for option in ("stop_words", "input", "out", "language"):
        server.request("POST", "/api/collections/c/build", {option: str(code)}).refused(400)
    server.request("GET", "/api/slas/agreement", source=str(code)).refused(404)
    server.request("GET", f"/api/collections/{quote(str(tmp_path), safe='')}/search", q="a").refused(404)
    assert not (tmp_path / "ran").exists()


def test_bodies_have_limits_whether_or_not_they_state_their_size(server):
    assert server.ok("PUT", f"{UPLOAD}/largest", bytes(2 << 20))["bytes"] == 2 << 20
    assert "2 MB" in server.request("PUT", f"{UPLOAD}/large", None, {"Content-Length": str(1 << 40)}).refused(413)
    server.request("PUT", f"{UPLOAD}/large", iter([bytes(1 << 20)] * 3)).refused(413)
    for path, kind in [("/api/annotate", "application/json"), ("/sparql", "application/sparql-query")]:
        assert "1 MB" in server.request("POST", path, iter([b" " * (1 << 20), b" "]), {"Content-Type": kind}).refused(
            413
        )
    server.request("PUT", f"{UPLOAD}/large", "--x", {"Content-Type": "multipart/form-data; boundary=x"}).refused(415)
    server.request("GET", f"{UPLOAD}/large").refused(404)
    assert list(server.data.glob("*/incoming/*")) == []


def test_an_uploaded_page_comes_back_only_as_a_download(server):
    server.upload("collections/c", {'é "x".html': "<script>alert(1)</script>"})
    headers = server.request("GET", f"""{UPLOAD}/{quote('é "x".html')}""").headers
    assert (headers["content-type"], headers["x-content-type-options"]) == ("application/octet-stream", "nosniff")
    assert headers["content-disposition"].startswith("attachment")
    assert "sandbox" in headers["content-security-policy"]

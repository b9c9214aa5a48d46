"""`memex team`: joining, leaving, and what is said when something is wrong."""

import datetime
import ipaddress
import json
import os
import pty
import ssl
import sys
import time
from contextlib import closing

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from memex_v1.cli._support.terminal import complain_if_slow
from memex_v1.knowledge.projects.manager import ProjectManager
from memex_v1.knowledge.team import membership
from memex_v1.knowledge.team.link import TeamLink
from memex_v1.util.errors import MemexError
from tests.support.teammates import (
    NEW,
    OLD,
    PROJECT,
    Proxy,
    teammate,  # noqa: F401  # noqa: F401
)
from tests.team.test_exchange import stated


@pytest.fixture
def ana(teammate):  # noqa: F811
    return teammate("ana")


@pytest.fixture
def proxy(server):
    with closing(Proxy(server)) as proxy:
        yield proxy


def holders(machine, text):
    files = (file for file in machine.root.rglob("*") if file.is_file())
    return [file for file in files if text.encode() in file.read_bytes()]


def diagnosis(machine):
    with closing(ProjectManager(machine.home)) as manager:
        return membership.diagnose(manager, PROJECT)


def test_joining_shares_what_is_there_and_leaving_keeps_it(server, ana):
    ours, key = ana.tools.decide(OLD), server.key("ana")
    assert ana.status == {"project": PROJECT, "server": None} and diagnosis(ana) is None
    assert "memex team join" in ana.sync(code=1)

    said = ana.join(f"{server.url}/", key)
    assert "as ana (contributor)" in said and "Never    source files" in said and key not in said
    assert ours in server.tools(key, PROJECT).search_context(query="cents")
    status = ana.status
    assert status.pop("synced") and status.pop("graph") in said
    assert status == {
        "project": PROJECT,
        "server": server.url,
        "key": "ana",
        "role": "contributor",
        "waiting": 0,
        "refused": [],
        "trouble": None,
    }
    assert diagnosis(ana) == (True, f"Joined to {server.url} as ana (contributor).")
    [file] = holders(ana, key)
    assert file.is_relative_to(ana.home) and file.stat().st_mode & 0o077 == 0
    assert server.url not in ana.memex("export")

    assert "Left" in ana.memex("team", "leave")
    assert ana.fact(ours) and holders(ana, key) == [] and ana.status["server"] is None


def test_a_purge_takes_the_link_and_the_key(server, ana):
    ana.join(server.url, key := server.key("ana"))
    ana.memex("remove", "--purge", "--yes")
    assert ana.status["server"] is None and holders(ana, key) == []


def test_the_key_may_be_typed_or_set_and_is_never_shown(server, ana):
    key = server.key("ana")
    assert key not in ana.memex("team", "join", server.url, MEMEX_TEAM_KEY=key)
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "memex_v1", "team", "join", server.url]
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    child, shown = ana.spawn(*command, start_new_session=True, **streams), b""
    with open(ours, "r+b", 0) as terminal:
        while b"(hidden)" not in shown:
            shown += terminal.read(1000)
        terminal.write(f"{key}\n".encode())
        assert child.wait(60) == 0
        os.close(theirs)
        shown += terminal.read(4000)
    assert b"Joined" in shown and key.encode() not in shown


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_key_may_be_piped_as_windows_writes_it(server, ana, encoding):
    text = f' "{server.key("ana")}"\r\n'
    assert "Joined" in ana.memex("team", "join", server.url, input=text.encode(encoding))


def test_nothing_is_stored_unless_the_server_takes_the_key_for_this_project(server, proxy, ana):
    good, bolt = server.key("ana"), f"bolt://127.0.0.1:{proxy.server_port}"
    elsewhere = server.key("ben", "contributor", "example.com/other/*")
    assert "There is no key" in ana.join(server.url, "", code=1)
    assert "no team key" in ana.join(server.url, "hunter2", code=1)
    assert "does not know this key" in ana.join(server.url, "mxk_" + "0" * 48, code=1)
    assert "example.com/other/*" in ana.join(server.url, elsewhere, code=1)
    assert "no memex team server" in ana.join(proxy.url.removesuffix("/memex"), good, code=1)
    proxy.answer = 200, {}, b'{"welcome": "to our network"}'
    assert "no memex team server" in ana.join(proxy.url, good, code=1)
    proxy.answer, proxy.requests = (307, {"Location": f"{proxy.url}/there"}, b""), []
    assert "redirects" in ana.join(proxy.url, good, code=1) and len(proxy.requests) == 1
    assert "--neo4j-uri none" in ana.join(server.url, good, code=1, NEO4J_URI=bolt)
    server.kill()
    assert "cannot be reached" in ana.join(server.url, good, code=1)
    assert ana.status["server"] is None and holders(ana, good) == []


@pytest.mark.parametrize(
    "url", ["", "memex.example.com", "ftp://a.example", "https://ana:hunter2@a.example", "https://"]
)
def test_what_is_no_url_is_refused_and_not_repeated(url):
    with pytest.raises(MemexError, match="no server's URL") as caught:
        TeamLink.to(url, {}, allow_http=True)
    assert "hunter2" not in str(caught.value)


def test_plain_http_to_another_machine_takes_a_flag():
    with pytest.raises(MemexError, match="--allow-http"):
        TeamLink.to("http://memex.example.com", {})
    assert (
        TeamLink.to("http://memex.example.com", {}, allow_http=True).url
        == "http://memex.example.com"
    )


@pytest.mark.parametrize("tail", ["", "/", "/mcp", "/mcp/", "\r\n"])
def test_a_url_may_be_pasted_as_the_server_prints_it(tail):
    assert TeamLink.to(f" HTTPS://a.example/x{tail}", {}).url == "https://a.example/x"


def test_a_key_goes_only_to_the_address_that_it_was_given_for(server, proxy, ana):
    ana.join(server.url, server.key("ana"))
    with closing(ProjectManager(ana.home)) as manager:
        _, *rest = manager.registry.setting(PROJECT, "team")
        manager.registry.set(PROJECT, "team", [proxy.url, *rest])
    assert "has no key" in ana.sync(code=1) and proxy.requests == []


def test_a_viewer_only_receives(server, proxy, ana):
    theirs = server.tools(server.key("ben"), PROJECT).decide(OLD)
    ana.tools.decide(NEW, force=True)
    assert "only receives" in ana.join(proxy.url, server.key("ana", "viewer"))
    assert ana.fact(theirs) and "1 act. A viewer's key only receives" in ana.memex("team")
    assert not any(request.startswith("POST") for request in proxy.requests)


def test_a_revoked_key_is_named_and_a_new_one_sends_what_waited(server, ana):
    ana.join(server.url, server.key("ana"))
    server.memex("keys", "revoke", "ana")
    id = ana.tools.decide(OLD)
    assert "revoked" in ana.sync(code=1)
    assert "revoked" in ana.status["trouble"] and ana.status["waiting"] == 1
    assert not diagnosis(ana)[0] and "revoked" in diagnosis(ana)[1]
    ana.join(server.url, key := server.key("ana"))
    assert id in server.tools(key, PROJECT).search_context(query="cents")


def test_a_hanging_server_is_named(server, proxy, ana):
    ana.join(proxy.url, server.key("ana"))
    proxy.hangs = True
    is_well, said = diagnosis(ana)
    assert not is_well and proxy.url in said and "answer" in said


def test_refused_acts_are_shown_and_hold_up_no_others(server, ana):
    ana.join(server.url, key := server.key("ana"))
    late, good = stated()._replace(time=time.time() + 3 * 86_400), stated("Rounding is by half.")
    with ana.store() as store:
        store.append(PROJECT, [late, stated("so " * 2_000_000), good])
    said = ana.sync()
    assert f"an act on {late.fact}: It is dated" in said and "may have 400,000" in said
    assert (len(ana.status["refused"]), ana.status["waiting"]) == (2, 0)
    assert "2 acts could not be shared" in diagnosis(ana)[1]
    sent = server.get("/team/v1/acts", key, project=PROJECT).json()["acts"]
    assert [act["id"] for act in sent] == [good.id]


def test_a_command_sends_what_waits_with_no_daemon(server, ana):
    ana.join(server.url, key := server.key("ana"))
    with ana.store() as store:
        store.append(PROJECT, [note := stated()])
    ana.wait_until(lambda: ana.memex("note", "list") and ana.status["waiting"] == 0)
    assert server.get("/team/v1/acts", key, project=PROJECT).json()["acts"][0]["id"] == note.id


def test_a_bad_act_from_a_server_is_passed_over(server, proxy, ana):
    ana.join(proxy.url, server.key("ana", "viewer"))
    good = stated()
    acts = [good._asdict() | {"fields": {}, "id": "1"}, good._asdict()]
    proxy.answer = 200, {}, json.dumps({"acts": acts, "cursor": "2:x", "more": True}).encode()
    assert "state needs" in ana.sync() and ana.fact(good.fact)


def test_a_teams_own_ca_serves_the_daemon_too(server, ana, tmp_path):
    certificate, tls = _self_signed(tmp_path)
    key = server.key("ana")
    with closing(Proxy(server, tls)) as proxy:
        assert "SSL_CERT_FILE" in ana.join(proxy.url, key, code=1)
        assert "cannot be read" in ana.join(proxy.url, key, code=1, SSL_CERT_FILE="absent.pem")
        ana.join(proxy.url, key, REQUESTS_CA_BUNDLE=os.path.relpath(certificate, ana.repo))
        id = server.tools(key, PROJECT).decide(OLD)
        ana.new_session()
        ana.wait_until(lambda: ana.fact(id))


def _self_signed(folder):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name, day = x509.Name.from_rfc4514_string("CN=team"), datetime.timedelta(1)
    names = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    certificate = builder.add_extension(names, critical=False).sign(key, hashes.SHA256())
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    (folder / "ca.pem").write_bytes(certificate.public_bytes(pem))
    (folder / "key.pem").write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain)
    )
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(folder / "ca.pem", folder / "key.pem")
    return folder / "ca.pem", tls


def test_a_fork_is_told_that_it_begins_a_project_and_leaves_no_key_behind(server, ana):
    server.tools(server.key("ben"), origin := "example.com/origin/shop").decide(OLD)
    server.tools(server.key("cy"), "other.org/vault").decide(OLD)
    said = ana.join(server.url, key := server.key("ana", "contributor", "example.com/*"))
    assert f"{PROJECT} is new on this server" in said and "memex init --project-id" in said
    assert origin in said and "vault" not in said
    ana.memex("init", "--project-id", PROJECT)
    assert holders(ana, key)
    assert "its key are deleted" in ana.memex("init", "--project-id", origin)
    assert holders(ana, key) == []
    assert "is new" not in ana.join(server.url, key)


def test_a_link_stays_for_another_checkout_of_the_old_id(server, ana):
    ana.join(server.url, key := server.key("ana"))
    ana.git("clone", "-q", str(ana.repo), str(other := ana.root / "other"))
    ana.memex("init", "--project-id", PROJECT, "--repo", other)
    ana.memex("init", "--project-id", "mall")
    assert holders(ana, key) and server.url in ana.memex("team", "status", "--repo", other)


def test_status_after_another_server_another_role_and_an_outage(server, proxy, ana):
    ana.join(proxy.url, server.key("ana"))
    assert "last offered" in ana.memex("team")
    assert f"ends the link to {proxy.url}" in ana.join(server.url, server.key("eve", "viewer"))
    server.kill()
    ana.sync(code=1)
    said = ana.memex("team")
    assert "Last sync  failed" in said and "before that" in said and "Graph" not in said


def test_a_slip_in_the_command_is_named(server, ana):
    key = server.key("ana")
    assert "has a path only" in ana.join(f"{server.url}/foo", key, code=1)
    assert "plain HTTP" in ana.join(server.url.replace("http", "https"), key, code=1)
    said = ana.memex("team", "join", server.url, key, code=2)
    assert "MEMEX_TEAM_KEY" in said and key not in said


def test_only_slow_work_is_announced(capsys):
    with complain_if_slow("quick", 60):
        pass
    with complain_if_slow("slow", 0):
        while not (said := capsys.readouterr().err):
            time.sleep(0.01)
    assert "slow" in said and "quick" not in said

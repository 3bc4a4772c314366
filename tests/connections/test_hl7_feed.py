import ssl
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import hl7
import pytest

from benchmarks.hospital import free_port
from liverrisk.connections.troubles import troubles_of
from liverrisk.records.connections import Connection
from liverrisk.registry.connections import received
from liverrisk.registry.storage import connection
from liverrisk.workflows.admin import connections, patient_rights
from liverrisk.workflows.feeds.collecting import Collector
from liverrisk.workflows.imports import waiting
from tests.support.common import TESTER, labs
from tests.support.connections import (
    answer,
    eventually,
    framed,
    import_now,
    laboratory,
    listening,
    send,
    set_up,
)
from tests.support.lab_messages import SAMPLE_DAY, message, msh, obr, obx, oru, pid

AFP = [(SAMPLE_DAY, "afp", "8")]


@pytest.fixture
def feed(registry, monkeypatch, tmp_path):
    @contextmanager
    def opened(more=""):
        port = free_port()
        text = f'[hl7]\nport = {port}\nsenders = ["127.0.0.1"]\n{more}'
        with listening(registry, set_up(monkeypatch, tmp_path, text)) as running:
            yield port
            running.collector.save_counts()

    return opened


def errors():
    return " ".join(each.text for each in troubles_of(Connection.HL7))


def on_disk(registry):
    return b"".join(
        each.read_bytes()
        for each in registry.path.parent.glob("registry.duckdb*")
        if each.is_file()
    )


def test_a_result_is_acknowledged_and_a_resend_stores_nothing_twice(registry, feed):
    with feed() as port, laboratory(port) as peer:
        peer.sendall(framed(oru().replace("|1|P|", "|MSG-7|P|")))
        ack = hl7.parse(answer(peer))
        assert received.count(registry) == 1
        assert send(port, oru(), oru().rstrip()) == ["AA", "AA"]
        import_now(registry)
        assert send(port, oru()) == ["AA"]
        import_now(registry)
    fields = ("MSA.F1", "MSA.F2", "MSH.F5", "MSH.F6", "MSH.F9.R1.C2", "MSH.F12")
    assert [ack[each] for each in fields] == ["AA", "MSG-7", "LIS", "NORTH", "R01", "2.5.1"]
    assert labs(registry) == AFP
    assert registry.rows("SELECT count(*) FROM labs") == [(1,)]
    (sender,) = connections.senders_of(registry, Connection.HL7)
    assert (sender.sender, sender.collected, sender.not_collected) == ("LIS NORTH", 4, 0)


def test_messages_may_come_in_any_pieces(registry, feed):
    data = framed(oru()) + b"\n" + framed(oru("9", order=obr("R2", taken="20250404")))
    with feed() as port, laboratory(port) as peer:
        for start in range(0, len(data), 97):
            peer.sendall(data[start : start + 97])
            time.sleep(0.01)
        assert ["MSA|AA" in answer(peer) for _ in range(2)] == [True, True]
    import_now(registry)
    assert [value for *_, value in labs(registry)] == ["8", "9"]


def test_strangers_never_reach_the_disk(registry, feed):
    stranger = pid("55501", "Quixley^Zebedee", {7: "19500101"})
    both = message(msh(), stranger, obr("R9"), obx("4321"), pid(), obr(), obx())
    with feed() as port:
        assert (
            send(port, oru(patient=stranger), both, message(msh("ADT^A04"), stranger)) == ["AA"] * 3
        )
    import_now(registry)
    assert labs(registry) == AFP
    assert (b"Quixley" in on_disk(registry), b"LIS NORTH" in on_disk(registry)) == (False, True)
    assert waiting.problems(registry) == []
    (sender,) = connections.senders_of(registry, Connection.HL7)
    assert (sender.collected, sender.not_collected) == (1, 3)


@pytest.mark.parametrize(
    "whose", [pid("7"), pid("070", "Müller^Test", {7: "19610314"}), pid("007", "Other^Person")]
)
def test_what_may_be_a_patients_is_kept_for_a_person(registry, feed, whose):
    with feed() as port:
        assert send(port, oru(patient=whose)) == ["AA"]
    import_now(registry)
    assert (labs(registry), len(waiting.problems(registry))) == ([], 1)


@pytest.mark.parametrize("is_imported_between", [True, False])
def test_a_result_that_is_corrected_to_a_stranger_stops_counting(
    registry, feed, is_imported_between
):
    with feed() as port:
        send(port, oru())
        if is_imported_between:
            import_now(registry)
        send(port, oru("8", "C", header=msh(sent="20250306"), patient=pid("55501")))
    import_now(registry)
    assert (labs(registry), registry.rows("SELECT count(*) > 0 FROM labs")) == ([], [(True,)])


def test_erasure_takes_what_has_not_been_imported_yet(registry, feed):
    with feed() as port:
        send(port, oru("7654"), oru(patient=pid("A2")))
        patient_rights.erase(registry, TESTER, "007", "Asked")
        assert send(port, oru("7654")) == ["AA"]
    assert b"|7654|" not in on_disk(registry)
    import_now(registry)
    assert labs(registry, "A2") == AFP


def test_an_unlisted_sender_is_turned_away(registry, feed):
    with feed() as port:
        assert send(port, oru(), source="127.0.0.2") == [""]
    assert received.count(registry) == 0
    assert "127.0.0.2 was turned away" in errors()


@pytest.mark.parametrize(
    ("accept", "application", "code"), [("AL", "NE", "CA"), ("AL", "AL", "CA"), ("NE", "AL", "AA")]
)
def test_enhanced_mode(feed, accept, application, code):
    header = msh().replace("2.5.1||||", f"2.5.1|||{accept}|{application}")
    with feed() as port:
        assert send(port, oru(header=header)) == [code]


def test_no_answer_is_sent_where_none_is_wanted(registry, feed):
    silent = msh().replace("|1|P|2.5.1||||", "|5|P|2.5.1|||NE|NE")
    with feed() as port, laboratory(port) as peer:
        peer.sendall(framed(oru(header=silent)) + framed(oru()))
        assert "MSA|AA|1" in answer(peer)
    assert received.count(registry) == 2


def test_what_cannot_be_taken_is_not_accepted_and_the_rest_goes_on(registry, feed):
    too_long = message(msh(), pid(), obr(), obx("x" * 300_000))
    not_utf8 = oru(header=msh(charset="UNICODE UTF-8"), patient=pid(name="M\xfcller")).encode(
        "latin-1"
    )
    with feed("max_mb = 0.1") as port:
        assert send(port, "hello", too_long, not_utf8, oru()) == ["AE", "AE", "AE", "AA"]
    assert received.count(registry) == 1
    assert ("max_mb" in errors(), "ller" in errors()) == (True, False)


def test_a_full_disk_asks_for_the_message_again(registry, feed, monkeypatch):
    with feed() as port, monkeypatch.context() as patch:
        patch.setattr(connection, "RESERVE_BYTES", 10**18)
        assert send(port, oru()) == ["AR"]
    assert received.count(registry) == 0


@pytest.mark.parametrize(
    ("data", "error"), [(b"GET / HTTP/1.1\r\n", "speak MLLP"), (framed(oru())[:-9], "hung up")]
)
def test_what_is_not_a_whole_block_stores_nothing(registry, feed, data, error):
    with feed() as port:
        with laboratory(port) as peer:
            peer.sendall(data)
        eventually(lambda: error in errors())
    assert received.count(registry) == 0


def test_connections_and_rate_are_limited(feed):
    with feed("max_connections = 1\nmax_per_second = 10") as port, laboratory(port) as first:
        began = time.monotonic()
        for _ in range(4):
            first.sendall(framed(oru(patient=pid("55501"))))
            assert "MSA|AA" in answer(first)
        assert time.monotonic() - began >= 0.3
        assert send(port, oru()) == [""]
    assert "max_connections" in errors()


def test_tls_with_the_senders_certificate(registry, feed, authority, tmp_path):
    context = ssl.create_default_context(cafile=tmp_path / "ca.pem")
    files = 'certificate = "tls.pem"\nkey = "tls.pem"\nauthority = "ca.pem"'
    with feed(files) as port, laboratory(port):  # One that never shakes hands holds nobody up.
        with suppress(OSError):
            send(port, oru("99"), tls=context)
        eventually(lambda: "TLS handshake failed" in errors())
        context.load_cert_chain(tmp_path / "tls.pem")
        assert send(port, oru(), tls=context) == ["AA"]
    import_now(registry)
    assert labs(registry) == AFP


@pytest.mark.parametrize(("sender", "taken"), [("SOUTH", "20250304"), ("NORTH", "20251204")])
def test_a_strangers_order_may_share_our_number(registry, feed, sender, taken):
    with feed() as port:
        send(port, oru())
        import_now(registry)
        whose = {"header": msh(sender=sender), "patient": pid("55501"), "order": obr(taken=taken)}
        assert send(port, oru("9", "C", **whose)) == ["AA"]
    assert received.count(registry) == 0


def test_a_result_that_arrives_during_an_erasure_is_collected(registry, monkeypatch):
    add, overtaken = received.add, []

    def erase_first(*arguments):
        if not overtaken:
            with ThreadPoolExecutor() as other_thread:
                overtaken.append(
                    other_thread.submit(
                        patient_rights.erase, registry, TESTER, "A2", "Asked"
                    ).result()
                )
        add(*arguments)

    monkeypatch.setattr(received, "add", erase_first)
    Collector(registry).collect_hl7(oru().encode())
    assert (len(overtaken), received.count(registry)) == (1, 1)

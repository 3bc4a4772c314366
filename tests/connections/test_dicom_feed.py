import io
from contextlib import contextmanager
from datetime import timedelta

import pydicom
import pytest
from pydicom import uid

from benchmarks.hospital import free_port
from liverrisk.connections.troubles import troubles_of
from liverrisk.records.connections import Connection
from liverrisk.records.errors import RefusedError
from liverrisk.registry.connections import received
from liverrisk.registry.database import utc_now
from liverrisk.registry.imports import past_imports
from liverrisk.registry.storage import connection
from liverrisk.workflows.admin import connections, patient_rights
from liverrisk.workflows.connections import Connections
from liverrisk.workflows.feeds.importing import import_received
from liverrisk.workflows.imports import matching, waiting
from liverrisk.workflows.patient import corrections
from tests.support.common import TESTER, TODAY, written
from tests.support.connections import (
    acknowledged,
    eventually,
    import_now,
    listening,
    set_up,
    storescu,
    study,
)
from tests.support.slices import enhanced, mri_slice


@pytest.fixture
def scanner(registry, monkeypatch, tmp_path):
    @contextmanager
    def connected(more="", address="127.0.0.1"):
        port = free_port()
        senders = f'[dicom.senders]\nSCANNER = "{address}"\nOTHER = "127.0.0.9"'
        chosen = set_up(monkeypatch, tmp_path, f"[dicom]\nport = {port}\n{more}\n{senders}")
        with listening(registry, chosen):
            yield lambda files, *options, **titles: storescu(
                port, tmp_path, files, *options, **titles
            )

    return connected


def images(registry):
    return registry.rows("SELECT count(*) FROM current_images WHERE patient_key NOT NULL")[0][0]


def imports(registry):
    """Without the list of patients."""
    return past_imports.listing(registry)[["source", "facts"]].to_numpy().tolist()[:-1]


def errors():
    return " ".join(each.text for each in troubles_of(Connection.DICOM))


def test_a_study_that_comes_image_by_image_is_one_import(registry, scanner):
    files = study("a", 5)
    with scanner() as send:
        assert [acknowledged(send([each])) for each in files[:3]] == [1, 1, 1]
        assert import_received(registry, utc_now(), TODAY, timedelta(seconds=30)) == 3
        import_now(registry)
        assert imports(registry) == [["A study from SCANNER", 3]]
        for again_or_late in (files[2:4], files):
            assert acknowledged(send(again_or_late)) == len(again_or_late)
            import_now(registry)
    assert (images(registry), imports(registry)) == (5, [["A study from SCANNER", 5]])
    corrections.withdraw_import(
        registry, TESTER, int(past_imports.listing(registry)["batch_id"][0]), "Wrong"
    )
    assert images(registry) == 0


def test_two_studies_in_one_association_are_two_imports(registry, scanner):
    with scanner() as send:
        send(study("a", 2) + study("b", 1, "A2"))
    import_now(registry)
    assert [facts for _, facts in imports(registry)] == [1, 2]


def test_a_compressed_image_is_kept_as_it_came(registry, scanner):
    compressed = pydicom.dcmread(io.BytesIO(study("a", 1)[0]))
    compressed.compress(uid.RLELossless)
    with scanner() as send:
        assert acknowledged(send([written(compressed)], "--propose-rle")) == 1
    import_now(registry)
    ((sha256,),) = registry.rows("SELECT sha256 FROM current_images")
    assert pydicom.dcmread(io.BytesIO(registry.files.get(sha256))).PixelData == compressed.PixelData


def test_strangers_and_other_organs_are_acknowledged_and_not_collected(registry, scanner):
    files = study("a", 1, "55501", PatientName="Quixley^Z") + study(
        "b", 1, StudyDescription="US thyroid"
    )
    with scanner() as send:
        assert acknowledged(send(files)) == 2
    assert registry.rows("FROM received") == registry.rows("FROM files") == []


def test_a_mistyped_id_waits_to_be_matched(registry, scanner):
    with scanner() as send:
        send(study("a", 1, "070", PatientName="MULLER^TEST", PatientBirthDate="19610314"))
    import_now(registry)
    assert (images(registry), len(matching.waiting_images(registry))) == (0, 1)


def test_a_refused_file_is_kept_to_be_tried_again(registry, scanner):
    with scanner() as send:
        send(study("a", 1, day="20260701"))
    import_now(registry)
    assert "in the future" in waiting.problems(registry)[0].first_reason
    for today, stored in ((TODAY, 0), (TODAY + timedelta(days=1), 1)):
        assert waiting.try_again(registry, TESTER, today, None).stored == stored


@pytest.mark.parametrize(
    ("address", "titles", "error"),
    [
        ("127.0.0.1", {"calling": "STRANGER"}, "“STRANGER” at 127.0.0.1 was rejected"),
        ("127.0.0.1", {"calling": "OTHER"}, "“OTHER” at 127.0.0.1 was rejected"),
        ("127.0.0.1", {"called": "PACS"}, "it called “PACS”"),
        ("127.0.0.2", {}, "127.0.0.1 was turned away"),
    ],
)
def test_an_unlisted_sender_is_rejected(registry, scanner, address, titles, error):
    with scanner(address=address) as send:
        assert "Association Accepted" not in send(study("a", 1), **titles)
    assert (received.count(registry), error in errors()) == (0, True)


def test_the_limit_on_size_is_for_each_file(registry, scanner):
    large = study("b", 1, EncapsulatedDocument=bytes(400_000))
    with scanner("max_mb = 0.05") as send:
        assert acknowledged(send(study("a", 15))) == 15
        assert acknowledged(send(large)) == 0
        eventually(lambda: "max_mb" in errors())
    assert received.count(registry) == 15


def test_a_full_disk_is_not_acknowledged(registry, scanner, monkeypatch):
    monkeypatch.setattr(connection, "RESERVE_BYTES", 10**18)
    with scanner() as send:
        assert "OutOfResources" in send(study("a", 1))
    assert received.count(registry) == 0


def test_tls(registry, scanner, authority, tmp_path):
    with scanner('certificate = "tls.pem"\nkey = "tls.pem"') as send:
        assert acknowledged(send(study("a", 1))) == 0
        assert acknowledged(send(study("a", 2), "+tla", "+cf", tmp_path / "ca.pem")) == 2


def test_a_port_in_use_is_warned_of_until_it_is_free(registry, monkeypatch, tmp_path):
    chosen = set_up(monkeypatch, tmp_path, f"[dicom]\nport = {free_port()}")
    (second,) = Connections(registry, chosen, "127.0.0.1").feeds
    with listening(registry, chosen):
        second.open()
        assert "cannot listen" in connections.warnings(registry, [second], utc_now())[0]
        with pytest.raises(RefusedError, match="cannot listen"):
            connections.test_feed(registry, TESTER, second)
    second.open()
    assert "accepts connections" in connections.test_feed(registry, TESTER, second)
    second.close()
    assert connections.warnings(registry, [second], utc_now()) == []
    assert "turned away" not in errors()


def test_erasure_takes_a_file_that_was_kept_as_damaged(registry, scanner):
    with scanner() as send:
        assert acknowledged(send(study("a", 1, Rows=5000))) == 1
    import_now(registry)
    assert (len(waiting.problems(registry)), len(registry.rows("FROM files"))) == (1, 1)
    patient_rights.erase(registry, TESTER, "007", "Asked")
    assert registry.rows("FROM files") == []


@pytest.mark.parametrize(("description", "collected"), [("ECHO FOIE", 1), ("CEUS liver", 0)])
def test_what_a_description_rules_out(registry, scanner, description, collected):
    with scanner() as send:
        send(study("a", 1, StudyDescription=description))
    assert received.count(registry) == collected


def test_an_mri_is_taken_in_either_form(registry, scanner):
    files = [mri_slice((0, 0, z)) for z in range(3)]
    with scanner() as send:
        assert acknowledged(send([files[0], enhanced(files[1:])])) == 2
        import_now(registry)
    assert registry.rows("SELECT modality, sum(slice_count) FROM ct_slices GROUP BY 1") == [
        ("MRI", 3)
    ]

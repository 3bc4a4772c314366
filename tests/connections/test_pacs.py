"""Fetching from a real Orthanc, by each protocol."""

import gc
import json
import socket
import time
from copy import deepcopy
from dataclasses import replace
from datetime import date, datetime, timedelta
from types import SimpleNamespace

import pytest

from benchmarks.hospital import free_port
from benchmarks.orthanc import Orthanc, in_study
from liverrisk.connections import pacs as any_pacs
from liverrisk.connections import web_pacs
from liverrisk.connections.pacs import PacsError, ShutOutError
from liverrisk.phantom.liver import SimulatedLiver, render
from liverrisk.records.errors import RefusedError, StorageError
from liverrisk.records.progress import ignore_progress
from liverrisk.records.scans.views import Viewpoint
from liverrisk.registry.connections import pacs_studies
from liverrisk.registry.database import Registry, utc_now
from liverrisk.registry.imports import past_imports
from liverrisk.workflows.admin import connections, patient_rights, refiling
from liverrisk.workflows.imports import matching
from liverrisk.workflows.models import ultrasound_training
from liverrisk.workflows.pacs import (
    archive,
    downloads,
    in_one_go,
    nightly,
    of_patient,
    originals,
    storing,
)
from liverrisk.workflows.pacs.archive import Archive
from liverrisk.workflows.pacs.archive_plan import Plan, plan_of
from liverrisk.workflows.pacs.archive_progress import archive_progress
from liverrisk.workflows.pacs.listing import Searcher
from liverrisk.workflows.pacs.sessions import open_session
from liverrisk.workflows.patient import corrections
from liverrisk.workflows.patients import key_of
from liverrisk.workflows.ultrasound.frames import opening_of
from liverrisk.workflows.ultrasound.scoring import score_waiting
from tests.support.common import TESTER, TODAY, bring, cli, contents, dicom
from tests.support.connections import need_orthanc, set_up, study
from tests.support.slices import mri_slice

PROTOCOLS = ["c-get", "c-move", "dicomweb"]
OLD, RECENT = "20200310", "20260620"


@pytest.fixture(scope="module")
def running_orthanc(tmp_path_factory):
    need_orthanc()
    with Orthanc(tmp_path_factory.mktemp("orthanc")) as started:
        yield started


@pytest.fixture
def orthanc(running_orthanc, monkeypatch):
    for each in running_orthanc.ask("GET", "patients"):
        running_orthanc.ask("DELETE", f"patients/{each}")
    monkeypatch.setattr(any_pacs, "RETRY_SECONDS", (0, 0))
    originals.original_of.cache_clear()
    return running_orthanc


@pytest.fixture
def connect(orthanc, monkeypatch, tmp_path):
    return lambda *how: set_up(monkeypatch, tmp_path, orthanc.settings(*how))


def liver(name, day=OLD):
    grey = render(SimulatedLiver(30, 0.5), Viewpoint.RIGHT_INTERCOSTAL, 3).grey
    return in_study(dicom(grey, "007", day), name, 1)


def images(registry):
    """By patient, how many images there are, and how many of them have their files here."""
    found = registry.rows(
        """SELECT patient_id, count(*), count(*) FILTER (sha256 IN (SELECT sha256 FROM files))
           FROM current_images JOIN patients USING (patient_key) GROUP BY ALL"""
    )
    return {patient_id: tuple(counts) for patient_id, *counts in found}


def count(registry, **choices):
    plan = in_one_go.count_archive(registry, TESTER, choices, TODAY, ignore_progress, afresh=True)
    return archive_progress(registry, plan, TODAY)


def fetch_archive(registry, *most_patients):
    with open_session() as pacs:
        return Archive(registry, pacs, plan_of(registry), TODAY).fetch(*most_patients)


def fetch_patient(registry, patient_id="007"):
    found = of_patient.studies_at_pacs(registry, TESTER, patient_id)
    return of_patient.fetch_studies(registry, TESTER, patient_id, found, TODAY)


def fetch_new(registry):
    with open_session() as pacs:
        nightly.begin(registry)
        return nightly.fetch_new_studies(registry, pacs, TODAY)


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_patients_studies_are_listed_and_fetched(registry, orthanc, connect, protocol):
    connect(protocol)
    thyroid = study("thyroid", 1, day="20210101", StudyDescription="US Thyroid")
    orthanc.add(study("a", 3, day=OLD) + thyroid + study("b", 1, "A2") + study("c", 1, "0071"))
    found = of_patient.studies_at_pacs(registry, TESTER, "007")
    assert [(str(e.study.day), e.study.files, e.is_of_liver, e.doubt) for e in found] == [
        ("2021-01-01", 1, False, None),
        ("2020-03-10", 3, True, None),
    ]
    first, again = (
        of_patient.fetch_studies(registry, TESTER, "007", found[1:], TODAY) for _ in range(2)
    )
    assert (first.counts.stored, again.counts.stored, again.counts.duplicates) == (3, 0, 3)
    assert images(registry) == {"007": (3, 3)}
    assert of_patient.fetched_already(registry, "007") == {found[1].study.study_uid: True}
    assert connections.test_pacs(TESTER).startswith("The PACS answered a search.")


def test_a_liver_mri_is_fetched_by_night(registry, orthanc, connect):
    connect("c-get", "recent_days = 3660")
    orthanc.add([mri_slice((0, 0, z), day=RECENT, StudyDescription="MRI liver") for z in range(2)])
    fetch_new(registry)
    assert registry.rows("SELECT modality FROM current_ct_slices") == [("MRI",)] * 2


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_an_archived_image_keeps_its_scores_and_its_original_comes_when_asked(
    registry, orthanc, connect, protocol, tmp_path
):
    connect(protocol)
    orthanc.add([liver("old"), *study("new", 1, day=RECENT)])
    counted = count(registry)
    assert (counted.holdings.studies, counted.estimate.files, images(registry)) == (2, 2, {})
    assert fetch_archive(registry).left_in_pacs == 1
    assert images(registry) == {"007": (2, 1)}
    ((sha256, steatosis, preview),) = registry.rows(
        "SELECT sha256, steatosis, preview FROM measurements"
    )
    assert registry.files.get(preview).startswith(b"\xff\xd8")
    assert score_waiting(registry) == 0
    assert (
        opening_of(registry, key_of(registry, "007"), sha256).frames[0].startswith("data:image/png")
    )

    with Registry(tmp_path / "uploaded.duckdb") as uploaded:
        bring(uploaded, {"p.csv": "patient_id,sex\n007,m\n", "a.dcm": liver("old")})
        score_waiting(uploaded)
        assert uploaded.rows("SELECT steatosis FROM measurements") == [(steatosis,)]
        textures = [
            ultrasound_training._measure_textures(
                each, each.frame("FROM measurements WHERE steatosis NOT NULL"), ignore_progress
            )
            for each in (registry, uploaded)
        ]
    assert textures[0] == pytest.approx(textures[1], rel=1e-5)


def test_an_original_that_has_changed_or_gone_is_not_shown(registry, orthanc, connect):
    connect()
    orthanc.add(study("a", 1, day=OLD))
    count(registry), fetch_archive(registry)
    ((sha256,),) = registry.rows("SELECT sha256 FROM images")
    orthanc.ask("DELETE", f"patients/{orthanc.ask('GET', 'patients')[0]}")
    with pytest.raises(RefusedError, match="may no longer have it"):
        opening_of(registry, key_of(registry, "007"), sha256)
    orthanc.add([in_study(study("other pixels", 1, day=OLD)[0], "a", 0)])
    with pytest.raises(RefusedError, match="not the image that was scored"):
        opening_of(registry, key_of(registry, "007"), sha256)


def test_new_networks_fetch_archived_images_again(registry, orthanc, connect):
    connect()
    orthanc.add([liver("old")])
    count(registry), fetch_archive(registry)
    ((before,),) = registry.rows("SELECT steatosis FROM measurements")
    with registry.transaction() as cursor:
        cursor.execute("UPDATE measurements SET model_version = 'earlier'")
    score_waiting(registry)
    assert archive_progress(registry, plan_of(registry), TODAY).images_to_score_again == 1
    in_one_go.fetch_archive(registry, replace(plan_of(registry), until_hour=19), ignore_progress)
    assert registry.rows("SELECT steatosis FROM measurements") == [(before,), (before,)]
    assert not archive.has_work(registry, plan_of(registry))


def test_the_archive_takes_whole_patients_in_no_order_and_resumes(empty, orthanc, connect):
    connect("dicomweb")
    ids = [f"P{number:02d}" for number in range(12)]
    bring(empty, "patient_id,sex\n" + "".join(f"{each},f\n" for each in ids))
    orthanc.add(study(f"{each} {n}", 1, each, f"201{n}0101")[0] for each in ids for n in (5, 6, 7))
    assert count(empty, since=date(2016, 1, 1)).holdings.studies == 24
    assert fetch_archive(empty, 4).studies == 8
    first = images(empty)
    assert set(first.values()) == {(2, 0)}
    assert sorted(first) not in (ids[:4], ids[-4:])
    rest = fetch_archive(empty)
    assert (rest.counts.stored, rest.counts.duplicates) == (16, 0)
    assert archive_progress(empty, plan_of(empty), TODAY).holdings.studies_left == 0


# pynetdicom leaves a socket that could not connect to the garbage collector.
@pytest.mark.filterwarnings("ignore:unclosed <socket:ResourceWarning")
@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_pacs_that_dies_mid_study_leaves_none_of_it(
    registry, orthanc, connect, protocol, monkeypatch
):
    connect(protocol)
    orthanc.add(study("a", 2, day="20190101") + study("b", 4, day=OLD))
    count(registry)
    add, arrived = downloads.Spool.add, []

    def die_at_the_fourth(spool, name, data):
        arrived.append(name)
        if len(arrived) == 4:
            orthanc.kill()
        return add(spool, name, data)

    monkeypatch.setattr(downloads.Spool, "add", die_at_the_fourth)
    try:
        with pytest.raises(PacsError, match="does not answer"):
            fetch_archive(registry)
    finally:
        orthanc.start()
        gc.collect()
    assert (images(registry), pacs_studies.failures(registry)) == ({"007": (2, 0)}, [])
    assert fetch_archive(registry).counts.stored == 4


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_file_that_the_pacs_has_lost_is_reported(
    registry, orthanc, connect, protocol, tmp_path_factory
):
    connect(protocol)
    orthanc.add(study("a", 2, day=OLD) + study("a", 1, day=OLD, first=2, series="2"))
    (last,) = orthanc.ask(
        "POST", "tools/find", json.dumps({"Level": "Instance", "Query": {"InstanceNumber": "2"}})
    )
    count(registry)
    name = orthanc.ask("GET", f"instances/{last}")["FileUuid"]
    next(tmp_path_factory.getbasetemp().glob(f"orthanc*/*/*/{name}")).write_bytes(b"")
    orthanc.kill()  # It has the file in memory.
    orthanc.start()
    fetched = fetch_archive(registry)
    assert (fetched.studies, len(fetched.failures)) == (0, 1)
    assert [patient_id for patient_id, *_ in pacs_studies.failures(registry)] == ["007"]
    assert fetch_archive(registry).failures == ()  # Not again at once.


def test_a_study_with_other_details_is_never_filed_unseen(registry, orthanc, connect):
    connect()
    orthanc.add(study("a", 1, day=OLD, PatientName="Quixley^Zebedee"))
    counted = count(registry)
    assert (counted.holdings.studies, len(counted.doubts), fetch_archive(registry).studies) == (
        0,
        1,
        0,
    )
    assert "Quixley" not in str(registry.rows("FROM pacs_studies"))
    assert fetch_patient(registry).counts.held == 1
    assert (images(registry), len(matching.waiting_images(registry))) == ({}, 1)


def test_a_merged_record_is_searched_too_and_an_id_is_no_pattern(registry, orthanc, connect):
    connect()
    bring(registry, "patient_id,name\nOld7,Test Müller\n00*,Star\n")
    refiling.merge(registry, TESTER, "Old7", "007", "One person", TODAY)
    orthanc.add(study("a", 1, "Old7") + study("b", 1, "008"))
    counted = count(registry)
    assert [patient_id for patient_id, *_ in counted.failures] == ["00*"]
    fetch_archive(registry)
    assert images(registry) == {"007": (1, 0)}


def test_dicomweb_is_read_page_by_page(registry, orthanc, connect, monkeypatch):
    connect("dicomweb")
    monkeypatch.setattr(web_pacs, "_PAGE", 2)
    orthanc.add([*study("many", 5), *(study(f"s{n}", 1, day=f"201{n}0101")[0] for n in range(4))])
    fetched = fetch_patient(registry)
    assert (fetched.studies, fetched.counts.stored) == (5, 9)


def test_a_list_that_is_cut_short_is_asked_for_in_parts(registry, monkeypatch, tmp_path):
    need_orthanc()
    with Orthanc(tmp_path / "limited", LimitFindResults=2) as limited:
        set_up(monkeypatch, tmp_path, limited.settings())
        limited.add(study(f"s{n}", 1, day=f"201{n}0101")[0] for n in range(5))
        assert len(of_patient.studies_at_pacs(registry, TESTER, "007")) == 5


@pytest.mark.parametrize(
    ("protocol", "right", "wrong", "error"),
    [
        ("c-get", "ORTHANC", "OTHER", "rejected “LIVERRISK”"),
        ("dicomweb", "secret", "guess", "HTTP 401"),
    ],
)
def test_wrong_settings_are_named(orthanc, monkeypatch, tmp_path, protocol, right, wrong, error):
    set_up(monkeypatch, tmp_path, orthanc.settings(protocol).replace(right, wrong))
    with pytest.raises(ShutOutError, match=error):
        connections.test_pacs(TESTER)


@pytest.mark.parametrize(
    "place", ['host = "127.0.0.1"\nae_title = "P"\nport = {}', 'url = "http://127.0.0.1:{}"']
)
def test_a_silent_pacs_times_out(monkeypatch, tmp_path, place):
    port = free_port()
    set_up(monkeypatch, tmp_path, f"[pacs]\ntimeout_seconds = 0.3\n{place.format(port)}")
    with (
        socket.create_server(("127.0.0.1", port)),
        pytest.raises(PacsError, match="does not answer"),
    ):
        connections.test_pacs(TESTER)


def test_each_night_brings_what_is_new_and_not_what_was_withdrawn(registry, orthanc, connect):
    connect("c-get", "recent_days = 3660")
    first = study("new", 2, day=RECENT)
    orthanc.add(first + study("ancient", 1, day="20010101") + study("x", 1, "55501", RECENT))
    assert (fetch_new(registry).counts.stored, fetch_new(registry).studies) == (2, 0)
    corrections.withdraw_import(
        registry, TESTER, int(past_imports.listing(registry)["batch_id"][0]), "Wrong"
    )
    orthanc.add(study("new", 1, day=RECENT, first=2))
    counts = fetch_new(registry).counts
    assert (counts.stored, counts.left_out, images(registry)) == (1, 2, {"007": (1, 1)})


def test_the_night_comes_once_a_day_and_is_made_up_if_missed(registry, connect):
    connect()
    now = datetime.now()
    nightly.note_connected(registry)
    assert [nightly.is_due(registry, now + timedelta(days=days)) for days in (0, 1, 3)] == [
        False,
        True,
        True,
    ]
    nightly.begin(registry)
    assert nightly.is_due(registry, now)
    assert "still are" in connections.warnings(registry, [], utc_now() + timedelta(days=1))[0]
    fetch_new(registry)
    assert not nightly.is_due(registry, now)
    connect("c-get", "nightly = false")
    assert not nightly.is_due(registry, now + timedelta(days=3))


@pytest.mark.parametrize(
    ("hours", "allowed"),
    [((19, 7), [0, 6, 19, 23]), ((7, 19), [7, 18]), ((5, 5), [0, 6, 7, 18, 19, 23])],
)
def test_the_chosen_hours(hours, allowed):
    plan = Plan(from_hour=hours[0], until_hour=hours[1])
    assert [h for h in (0, 6, 7, 18, 19, 23) if plan.allows(datetime(2026, 1, 1, h, 30))] == allowed


def test_the_archive_stops_before_the_disk_is_full(registry, orthanc, connect, monkeypatch):
    connect()
    orthanc.add(study("a", 1, day=OLD))
    count(registry)
    monkeypatch.setattr(archive, "_SPARE_BYTES", 10**18)
    with pytest.raises(StorageError, match="too full"):
        fetch_archive(registry)
    assert images(registry) == {}


def test_erasure_takes_the_archives_traces(registry, orthanc, connect):
    connect()
    orthanc.add(study("a", 1, day=OLD))
    count(registry), fetch_archive(registry)
    ((study_uid,),) = registry.rows("SELECT study_uid FROM images")
    patient_rights.erase(registry, TESTER, "007", "Asked")
    assert (count(registry).holdings.studies, registry.rows("FROM files")) == (0, [])
    registry.__exit__()
    assert study_uid not in str(contents(registry.path))


def test_the_command(registry, orthanc, connect):
    connect("c-move")
    orthanc.add(study("a", 2, day=OLD) + study("b", 1, "A2", OLD))
    registry.__exit__()
    db = ("--db", registry.path)
    status, counted = cli("fetch", "--count", *db)
    assert (status, list(counted), counted["archive"]["files"]) == (0, ["archive"], 3)
    assert counted["archive"]["estimate"]["bytes"] > 0
    assert cli("fetch", "--patient", "a2", *db)[1]["stored"] == 1
    status, done = cli("fetch", *db)
    assert (status, done["stored"], done["left_in_pacs"], done["archive"]["studies_left"]) == (
        0,
        2,
        2,
        0,
    )
    assert cli("fetch", "--new", *db)[1]["studies"] == 0
    assert cli("fetch", "--hours", "late", *db)[0] == 2


def test_an_issuer_does_not_become_ours_by_being_listed_first(registry, orthanc, connect):
    connect()
    orthanc.add(study("a", 1, IssuerOfPatientID="ELSEWHERE"))
    with open_session() as pacs:
        (answer,) = pacs.studies_of("007")
    answers = [deepcopy(answer), deepcopy(answer)]
    for each, issuer in zip(answers, ("ELSEWHERE", "HOSP"), strict=True):
        each.IssuerOfPatientID, each.StudyInstanceUID = issuer, f"1.{len(issuer)}"
    searcher = Searcher(registry, SimpleNamespace(studies_of=lambda _: answers))
    assert all(each.doubt for each in searcher.list_patient(key_of(registry, "007"), "007"))


def test_a_study_that_gives_no_file_is_not_fetched(registry, orthanc, connect, monkeypatch):
    connect()
    orthanc.add(study("a", 1, day=OLD))
    count(registry)
    monkeypatch.setattr(any_pacs.PacsSession, "retrieve", lambda *_: 0)
    assert fetch_archive(registry).failures == ("The PACS sent no file of it.",)


def test_a_study_that_cannot_be_imported_holds_up_no_other(registry, orthanc, connect, monkeypatch):
    connect()
    orthanc.add(study("a", 1, day=OLD) + study("b", 1, "A2", OLD))
    count(registry)
    save = storing.save

    def fail_for_007(registry, preview, *rest):
        assert "007" not in {each.patient_id for each in preview.images}
        return save(registry, preview, *rest)

    monkeypatch.setattr(storing, "save", fail_for_007)
    assert (len(fetch_archive(registry).failures), images(registry)) == (1, {"A2": (1, 0)})


def test_a_move_may_outlast_the_timeout_while_files_come(registry, orthanc, connect, monkeypatch):
    connect("c-move", "timeout_seconds = 2")
    orthanc.add(study("a", 6))
    add = downloads.Spool.add
    monkeypatch.setattr(downloads.Spool, "add", lambda *given: time.sleep(0.5) or add(*given))
    assert fetch_patient(registry).counts.stored == 6

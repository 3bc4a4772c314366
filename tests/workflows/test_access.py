"""Roles, the access log, conflicting edits, the settings file and the log."""

import subprocess
import sys
from datetime import date, timedelta

import pytest

from liverrisk import settings
from liverrisk.records.access import Access, Actor, Role, Search
from liverrisk.records.errors import RefusedError
from liverrisk.records.facts.findings import Event
from liverrisk.records.policy import Policy
from liverrisk.registry.database import utc_now
from liverrisk.registry.facts.board import meetings
from liverrisk.ultrasound.heads.linear_model import HeadTarget
from liverrisk.workflows import access_log
from liverrisk.workflows.admin import backups, patient_rights, refiling
from liverrisk.workflows.board.meetings import Board, create_meeting
from liverrisk.workflows.imports import waiting
from liverrisk.workflows.imports.saving import save
from liverrisk.workflows.models import (
    catalogue,
    lirads_assistant,
    risk_training,
    ultrasound_training,
)
from liverrisk.workflows.models.catalogue import LIRADS_ASSISTANT, RISK_MODEL, ULTRASOUND_HEADS
from liverrisk.workflows.patient import corrections
from liverrisk.workflows.patient.recording import Recorder
from liverrisk.workflows.patients import add_patient, edit_patient
from liverrisk.workflows.policy import policy_of, set_policy
from liverrisk.workflows.worklist.actions import FollowUp
from tests.support.common import ROOT, TESTER, TODAY, cli, dicom, history, noise, preview_of

VIEWER, CLINICIAN = Actor("Test Viewer", Role.VIEWER), Actor("Test Clinician", Role.CLINICIAN)
FOR_CLINICIANS = (
    lambda r, who: save(r, preview_of(r, {"a": dicom(noise())}), who, TODAY),
    lambda r, who: add_patient(r, who, "B3", {}, TODAY),
    lambda r, who: Recorder(r, who, "A2", TODAY).outcome(TODAY, Event.HCC),
    lambda r, who: corrections.remove(r, who, "labs", [history(r).labs[0].fact_id], "Wrong"),
    lambda r, who: FollowUp(r, who, "007", TODAY).assign("Nurse", None),
    lambda r, who: (b := Board(r, who, meetings(r)[0], TODAY)).add_addendum(b.cases()[0], "More"),
    lambda r, who: create_meeting(r, who, TODAY, ""),
    lambda r, who: waiting.try_again(r, who, TODAY, None),
    lambda r, who: access_log.log_export(r, who, "review.pdf", ["007"]),
)
FOR_ADMINISTRATORS = (
    lambda r, who: set_policy(r, who, Policy(), TODAY),
    lambda r, who: catalogue.activate(r, who, RISK_MODEL, None),
    lambda r, who: risk_training.train_in_background(r, who),
    lambda r, who: risk_training.import_in_background(r, who, b""),
    lambda r, who: ultrasound_training.train(r, who, HeadTarget.VIEWS, TODAY),
    lambda r, who: catalogue.activate(r, who, ULTRASOUND_HEADS[HeadTarget.VIEWS], None),
    lambda r, who: lirads_assistant.train(r, who, TODAY),
    lambda r, who: catalogue.activate(r, who, LIRADS_ASSISTANT, None),
    lambda r, who: refiling.merge(r, who, "007", "A2", "Same", TODAY),
    lambda r, who: refiling.undo_merge(r, who, 1, "Not"),
    lambda r, who: refiling.move_study(r, who, None, "007", "A2", [], "Wrong", TODAY),
    lambda r, who: patient_rights.whole_record(r, who, "007", TODAY),
    lambda r, who: patient_rights.erase(r, who, "007", "Asked"),
    lambda r, who: backups.back_up(r, who),
    lambda r, who: backups.export(r, who, r.path.parent / "out"),
    lambda r, who: access_log.search_access_log(r, who, Search()),
)


def test_the_workflows_themselves_enforce_each_role(lived_in):
    def rows():
        return lived_in.rows("SELECT table_name, estimated_size FROM duckdb_tables() ORDER BY 1")

    before = rows()
    for who, works in ((VIEWER, FOR_CLINICIANS), (CLINICIAN, FOR_ADMINISTRATORS)):
        for work in works:
            with pytest.raises(RefusedError, match=f"yours is {who.role}"):
                work(lived_in, who)
    assert rows() == before
    for work in FOR_CLINICIANS:
        work(lived_in, CLINICIAN)
    done = access_log.search_access_log(lived_in, TESTER, Search("test clinician"))
    assert len(done) == len(FOR_CLINICIANS) - 1  # Nothing was waiting to be tried again.


def test_the_trail_is_searched_by_patient_person_kind_and_day(lived_in):
    access_log.log_view(lived_in, VIEWER, "Patient", ["a2"])
    access_log.log_export(lived_in, CLINICIAN, "worklist.csv", ["007", "A2"])
    key = history(lived_in).key

    def found(**wanted):
        return access_log.search_access_log(lived_in, TESTER, Search(**wanted))["what"].tolist()

    assert found(patient_key=key, kinds=[Access.SIGNED]) == [
        "Addendum (meeting of 2026-06-30)",
        "Tumour board minutes signed (meeting of 2026-06-30)",
    ]
    assert {"Removed (lab result)", "worklist.csv"} < set(found(patient_key=key))
    assert found(patient_key=key)[-1].startswith("Import 1: patients.csv, labs.csv")
    others = ("Patient", "Biopsy", "Settings changed")
    assert not [what for what in found(patient_key=key) if what.partition(" (")[0] in others]
    assert found(words=" VIEWER") == ["Patient"]
    assert found(words="%' OR 1=1 --") == []
    today = utc_now().date()
    assert found(since=today, until=today, kinds=[Access.VIEWED]) == ["Patient"]
    assert found(since=today + timedelta(1)) == found(until=date(2020, 1, 1)) == []


def test_commands_are_logged_too(lived_in):
    cli("patient", "007", "--db", lived_in.path)
    (event,) = access_log.search_access_log(
        lived_in, TESTER, Search(kinds=[Access.VIEWED])
    ).itertuples()
    assert (event.what, event.patients) == ("Patient, on the command line", ["007"])


def test_of_two_conflicting_edits_the_second_is_told(registry):
    create_meeting(registry, TESTER, TODAY, "")
    patient, policy = history(registry).patient, policy_of(registry)
    follow_up = FollowUp(registry, TESTER, "007", TODAY)
    step, board = follow_up.plan().next_step, Board(registry, TESTER, meetings(registry)[0], TODAY)
    for edit in (
        lambda n: edit_patient(registry, TESTER, patient, {"bmi": 20.0 + n}, TODAY, since=None),
        lambda n: follow_up.book(step, TODAY + timedelta(n)),
        lambda n: follow_up.assign(f"Nurse {n}", None),
        lambda n: board.change(TODAY, f"Board {n}", ""),
        lambda n: set_policy(registry, TESTER, Policy(clinic_name=f"Clinic {n}"), TODAY, policy),
    ):
        edit(1)
        with pytest.raises(RefusedError, match="Someone has just changed"):
            edit(2)
    edit_patient(registry, TESTER, patient, {"diabetes": True}, TODAY, since=None)
    assert (history(registry).patient.bmi, history(registry).patient.diabetes) == (21, True)


SIGN_IN = """[sign_in]
url = "https://Liver.example:443/"
provider = "https://id.example/.well-known/openid-configuration"
client_id = "liverrisk"
client_secret = "hunter2"
[sign_in.users]
"Some.One@example.org" = "Clinician"
"""


@pytest.fixture
def loaded(tmp_path, monkeypatch):
    def load(text, encoding="utf-8"):
        (tmp_path / "settings.toml").write_text(text, encoding)
        monkeypatch.setenv("LIVERRISK_SETTINGS", str(tmp_path / "settings.toml"))
        return settings.load()

    return load


def test_settings_as_people_type_them(loaded, tmp_path):
    chosen = loaded('registry = "data/r.duckdb"\n' + SIGN_IN.replace("\n", "\r\n"), "utf-8-sig")
    with pytest.raises(RefusedError, match="is missing"):
        settings.registry_path()
    (tmp_path / "data").mkdir()
    assert settings.registry_path() == tmp_path / "data" / "r.duckdb"
    assert (chosen.sign_in.url, chosen.sign_in.users) == (
        "https://liver.example",
        {"some.one@example.org": Role.CLINICIAN},
    )
    with pytest.raises(RefusedError, match="Without a TLS certificate"):
        chosen.check_exposure("0.0.0.0", has_tls=False)


@pytest.mark.parametrize(
    ("right", "wrong", "told"),
    [
        ("[sign_in]", "[signin]", "signin: Extra"),
        ("https://Liver", "http://Liver", "sign_in.url"),
        ("https://id", "http://id", "sign_in.provider"),
        ("id.example/", "login.microsoftonline.com/common/v2.0/", r"directory \(tenant\) ID"),
        (
            "id.example/",
            "login.microsoftonline.us/Organizations/v2.0/",
            "outside your organisation",
        ),
        ('"Clinician"', '"doctor"', "'viewer', 'clinician' or 'administrator'"),
        ('"Clinician"', '"viewer"\n"some.one@example.org" = "viewer"', "listed twice"),
        ('"hunter2"', "hunter2", "line 5"),
        ("[sign_in]", '[server]\ncertificate = "none.pem"\n[sign_in]', "files that exist"),
    ],
)
def test_a_mistake_in_the_settings_is_named_without_the_secret(loaded, right, wrong, told):
    with pytest.raises(RefusedError, match=told) as refusal:
        loaded(SIGN_IN.replace(right, wrong))
    assert "hunter2" not in str(refusal.value)


def test_scopes_can_be_set_and_always_include_openid(loaded):
    for scopes in ('"profile staff"', '["openid", "profile", "staff"]'):
        chosen = loaded(SIGN_IN.replace("[sign_in]", f"[sign_in]\nscopes = {scopes}"))
        assert chosen.sign_in.scopes == ("openid", "profile", "staff")


def test_a_fixed_token_must_be_hard_to_guess(loaded, monkeypatch):
    chosen = loaded('[server]\ntoken = "0123456789abcdef"')
    assert chosen.fixed_token() == "0123456789abcdef"
    monkeypatch.setenv("LIVERRISK_TOKEN", "hunter2")
    with pytest.raises(RefusedError, match="at least 16 characters"):
        chosen.fixed_token()


def test_the_manuals_example_has_every_setting(loaded, tmp_path):
    manual = (ROOT / "docs" / "administration.md").read_text(encoding="utf-8")
    for name in ("certificate.pem", "key.pem"):
        (tmp_path / name).touch()
    chosen = loaded(manual.split("```toml")[1].split("```")[0])
    in_connections_md = {"dicom", "hl7", "pacs", "scoring"}
    assert chosen.model_fields_set | in_connections_md == set(type(chosen).model_fields)
    for section in (chosen.backups, chosen.server, chosen.sign_in):
        assert section.model_fields_set == set(type(section).model_fields)


def test_no_log_quotes_an_error():
    script = """
import logging, sys, threading, warnings
from liverrisk import cli, logs
logs.keep_patients_out()
name = "Quix" + "ley"
def fail():
    try:
        int(name)
    except ValueError as error:
        raise KeyError(name) from error
try:
    fail()
except KeyError:
    for logger in ("liverrisk.service", "streamlit.error_util", "uvicorn.error"):
        logging.getLogger(logger).exception("It failed")
logging.getLogger("streamlit.policies").warning("The widget %s", name)
logging.getLogger("fpdf").warning(f"No glyphs for {name}")
warnings.warn(name)
(thread := threading.Thread(target=fail)).start()
thread.join()
sys.argv[1:] = ["score", "nothing.png"]
cli.print_and_exit = lambda *_, **__: fail()
cli.main()
"""
    log = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr
    assert (log.count("KeyError"), log.count(" in fail"), "Quixley" in log) == (5, 5, False)

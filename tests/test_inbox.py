"""The watched folder, on a clock that the tests turn."""

import pytest

from liverrisk.workflows import inbox
from liverrisk.workflows.inbox import SETTLE_SECONDS, UNFINISHED_LINE_SECONDS, Inbox
from liverrisk.workflows.sources import save_answers
from tests.support import LAB_HEADER, TESTER, TODAY, bring, dicom, history, labs, noise


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "inbox" / "County").mkdir(parents=True)
    return tmp_path / "inbox"


def wait(watcher, seconds=SETTLE_SECONDS, start=0):
    watcher.check(start, TODAY)
    watcher.check(start + seconds, TODAY)


def test_a_file_is_read_once_it_stops_growing_and_is_left_in_place(registry, folder):
    watcher, image = Inbox(registry, folder), dicom(noise())
    (folder / "IM1").write_bytes(image[:5000])
    (folder / "IM2.part").write_bytes(dicom(noise(1), day="20250101"))
    watcher.check(0, TODAY)
    (folder / "IM1").write_bytes(image)
    watcher.check(SETTLE_SECONDS, TODAY)
    assert history(registry).image_dates == ()
    watcher.check(2 * SETTLE_SECONDS, TODAY)
    assert len(history(registry).image_dates) == 1
    assert inbox.problems(registry) == []
    assert (folder / "IM1").read_bytes() == image


def test_a_table_that_stops_mid_line_waits_longer(registry, folder):
    (folder / "a.csv").write_text("patient_id,date,AFP (ng/mL)\n007,2025-03-04,12")
    watcher = Inbox(registry, folder)
    wait(watcher)
    assert labs(registry) == []
    wait(watcher, UNFINISHED_LINE_SECONDS)
    assert len(labs(registry)) == 1


def test_a_subfolder_uses_its_sources_answers_and_problems_are_listed(registry, folder):
    save_answers(registry, TESTER, "county", {"dates": "dmy"})
    (folder / "County" / "a.csv").write_text(LAB_HEADER + "007,03/04/2025,INR,1,\n")
    (folder / "b.csv").write_text(LAB_HEADER + "007,05/06/2025,INR,2,\n")
    wait(Inbox(registry, folder))
    assert labs(registry) == [("2025-04-03", "inr", "1")]
    (problem,) = inbox.problems(registry)
    assert (problem.path, "ambiguous" in problem.first_problem) == (str(folder / "b.csv"), True)


def test_a_restart_reads_nothing_twice_until_asked(registry, folder):
    (folder / "a.csv").write_text(LAB_HEADER + "999,2025-03-04,INR,1,\n")
    wait(Inbox(registry, folder))
    bring(registry, "patient_id,sex\n999,f\n")
    wait(Inbox(registry, folder))
    assert labs(registry, "999") == []
    inbox.retry(registry, TESTER, [str(folder / "a.csv")])
    wait(Inbox(registry, folder))
    assert (len(labs(registry, "999")), inbox.problems(registry)) == (1, [])

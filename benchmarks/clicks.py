"""From a click to its last drawn frame, in a browser: `python -m benchmarks.clicks`.

Each click is timed against the released commit, on the same demo clinic, and then against itself
while 300 images are scored and while a risk model is trained. `--quiet` stops after the first part.
"""

import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import date
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
from playwright.sync_api import Browser, Locator, Page, sync_playwright

from benchmarks.hospital import CHROMIUM_FLAGS, chromium_path
from benchmarks.released import CURRENT, Checkout, released
from benchmarks.served_demo import PATIENT_IDS, demo_file, is_working, serving, wait_until_idle
from liverrisk.phantom.dicom import as_dicom
from liverrisk.phantom.liver import SimulatedLiver, render
from liverrisk.records.scans.views import Viewpoint

ROUNDS, BUSY_ROUNDS, IMAGES = 4, 3, 300
_CLINIC_DAY, _SCANNED_PATIENT = PATIENT_IDS[200:260], PATIENT_IDS[-1]
_PATIENCE_MS = 60_000
Click = tuple[str, float]
"""What was clicked, and the seconds that it took."""


class Clinician:
    """One browser, whose user never opens the same patient twice."""

    def __init__(self, browser: Browser, url: str) -> None:
        self.url = url
        self.page: Page = browser.new_page(
            viewport={"width": 1440, "height": 1000}, reduced_motion="reduce"
        )
        self.page.set_default_timeout(_PATIENCE_MS)
        self.page.add_init_script(path=Path(__file__).with_name("clicks.js"))
        self._unseen = iter(PATIENT_IDS)
        self._position = 0

    def wait_for(self, selector: str, words: str = "") -> float:
        """Wait until the page is still and shows `words`. Returns the seconds since the click."""
        drawn = self.page.wait_for_function(
            "wanted => secondsToDraw(...wanted)", arg=[selector, words], polling=100
        )
        assert not self.page.locator(".st-key-failure").count(), "the page failed"
        return float(drawn.json_value())

    def click(self, target: Locator, selector: str, words: str = "") -> float:
        target.hover()
        self.wait_for("h1")
        target.click()
        return self.wait_for(selector, words)

    def visit(self, path: str) -> None:
        self.page.goto(f"{self.url}/{path}")
        self.wait_for("h1")

    def button(self, name: str) -> Locator:
        return self.page.get_by_role("button", name=name, exact=name == "Act").first

    def open_patient(self, patient_id: str) -> float:
        box = self.page.get_by_role("combobox", name="Patient")
        box.scroll_into_view_if_needed()
        box.click()
        box.fill(patient_id)
        option = self.page.get_by_role("option", name=f"{patient_id} ·")
        return self.click(option, '[data-testid="stText"]', f"ID {patient_id}")

    def open_tab(self, name: str, selector: str, words: str = "") -> float:
        tab = self.page.get_by_role("tab", name=name, exact=True)
        return self.click(tab, f'[role="tabpanel"] {selector}', words)

    def open_dialog(self, name: str, words: str) -> float:
        taken = self.click(self.button(name), '[role="dialog"]', words)
        self.page.keyboard.press("Escape")
        self.page.get_by_role("dialog").wait_for(state="detached")
        return taken

    def start_clinic_day(self) -> None:
        self.visit("")
        self.open_tab("Clinic day", "label", "Paste")
        box = self.page.get_by_label("Paste the clinic's patient IDs")
        box.fill("\n".join(_CLINIC_DAY))
        box.blur()
        self.click(self.button("Start with the first"), "h1")

    def round_of_clicks(self) -> Iterator[Click]:
        """Make each kind of click, from a patient's page, and yield its name and seconds."""
        yield "Open a patient", self.open_patient(next(self._unseen))
        yield "A tab", self.open_tab("Scores", "table", "Meaning")
        yield "A tab", self.open_tab("Records", "label", "Correct or remove")
        yield "A tab", self.open_tab("Images", "p")
        yield "A dialog", self.open_dialog("Edit", "Save changes")
        self.open_patient(_CLINIC_DAY[self._position])
        self._position += 1
        wanted = f"ID {_CLINIC_DAY[self._position]}"
        yield (
            "Next patient",
            self.click(self.button("Next patient"), '[data-testid="stText"]', wanted),
        )
        self._position += 1
        self.click(self.page.get_by_role("link", name="Worklist"), "h1", "Worklist")
        yield "The worklist's dialog", self.open_dialog("Act", "Book")
        row = self.page.locator(".st-key-worklist-main").get_by_role("button", name="SIM")
        taken = self.click(row.nth(self._position // 2), '[data-testid="stText"]', "ID SIM")
        yield "Open a patient from the worklist", taken


def write_images(folder: Path) -> None:
    """`IMAGES` different ultrasound files, all of one patient whom the timed clicks never open."""
    phantom = render(SimulatedLiver(), Viewpoint.RIGHT_INTERCOSTAL, 0)
    rng = np.random.default_rng()
    for number in range(IMAGES):
        noise = (phantom.grey > 0) * rng.integers(0, 4, phantom.grey.shape, np.uint8)
        noisy = replace(phantom, grey=phantom.grey + noise)
        (folder / f"{number}.dcm").write_bytes(as_dicom(noisy, _SCANNED_PATIENT, date.today()))


def while_busy(user: Clinician, start_work: Callable[[], None]) -> list[Click]:
    """Time the clicks after which the server is still at that work. If it ends, begin it again."""
    clicks: list[Click] = []
    start_work()
    for _ in range(BUSY_ROUNDS):
        for click in user.round_of_clicks():
            if is_working():
                clicks.append(click)
            else:
                start_work()
    wait_until_idle()
    return clicks


def start_scoring(onlooker: Clinician, inbox: Path) -> None:
    """Put images in the inbox, and wait until they have been imported and scoring has begun."""
    write_images(Path(tempfile.mkdtemp(dir=inbox)))
    deadline = time.monotonic() + _PATIENCE_MS / 1000
    while not onlooker.page.get_by_text("still being scored").count():
        assert time.monotonic() < deadline, "scoring never began"
        onlooker.visit("patient")
        onlooker.open_patient(_SCANNED_PATIENT)
    onlooker.page.goto("about:blank")


def start_training(administrator: Clinician) -> None:
    administrator.visit("models")
    administrator.button("Train and validate").click()
    administrator.page.get_by_text("You can leave this page").wait_for()
    administrator.page.goto("about:blank")  # Its progress bar would keep the browser busy.


def report(title: str, clicks: Sequence[Click], others: Sequence[Click], against: str) -> None:
    """Print the median time of each kind of click, and its ratio to that among `others`."""
    print(title)
    for name in dict(clicks):
        own, other = ([taken for what, taken in each if what == name] for each in (clicks, others))
        print(
            f"  {name}: {median(own):.2f} s, {median(own) / median(other):.2f} times {against} "
            f"({median(other):.2f} s), of {len(own)}",
            flush=True,
        )


def main(scratch: Path, browser: Browser, release: Checkout) -> None:
    demo, inbox = demo_file(scratch), scratch / "current" / "inbox"
    with serving(CURRENT, demo, scratch / "current") as url:
        user, quiet, before = Clinician(browser, url), list[Click](), list[Click]()
        with serving(release, demo, scratch / "released") as released_url:
            earlier = Clinician(browser, released_url)
            for each in (user, earlier):
                each.start_clinic_day()
                list(each.round_of_clicks())  # The first loads scripts and fills caches.
            for _ in range(ROUNDS):
                wait_until_idle()
                quiet += user.round_of_clicks()
                before += earlier.round_of_clicks()
            earlier.page.close()
        report("On a quiet server", quiet, before, "the released commit's")
        if "--quiet" not in sys.argv:
            other = Clinician(browser, url)
            for title, start_work in (
                (f"While {IMAGES} images are scored", partial(start_scoring, other, inbox)),
                ("While a model trains", partial(start_training, other)),
            ):
                report(title, while_busy(user, start_work), quiet, "the quiet time")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, released() as old, sync_playwright() as driver:
        main(
            Path(folder),
            driver.chromium.launch(executable_path=chromium_path(), args=CHROMIUM_FLAGS),
            old,
        )

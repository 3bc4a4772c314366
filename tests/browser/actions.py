"""What a user does, in Streamlit's widgets.

Each action starts from a page at rest and returns when the page is at rest again, so what follows
it, in any tab, comes after its effects. After a bare Playwright call, use `settle` to the same end.
"""

import time

import numpy as np
from playwright.sync_api import TimeoutError as PlaywrightTimeoutError
from playwright.sync_api import expect

from tests.browser.watching import JOB_PATIENCE_MS, PATIENCE_SECONDS, watcher_of
from tests.support.common import ROOT

PAGE_PATHS = sorted(each.stem.replace("worklist", "") for each in (ROOT / "pages").glob("*.py"))
"""Each page's address. The worklist's is the root."""
_REOPEN_AFTER_MS = 15_000
_READ_TOAST = """words => {
  const at = unreadToasts.findIndex(toast => toast.textContent.includes(words));
  return at >= 0 && unreadToasts.splice(0, at + 1).length;
}"""


def settle(page):
    """Wait until the server has answered all that the page asked, and check that nothing failed."""
    watcher_of(page).wait_for_rest(page)
    failures = page.get_by_test_id("stException").or_(page.locator(".st-key-failure"))
    assert failures.all_inner_texts() == []


def settle_after_request(page):
    """Like `settle`, after something that takes its time to ask the server, such as Plotly."""
    watcher_of(page).wait_for_request(page)
    settle(page)


def redraw_until(page, wanted):
    """Run the page again and again until it shows what background work is about to give it."""
    deadline = time.monotonic() + JOB_PATIENCE_MS / 1000
    while not wanted.count():
        assert time.monotonic() < deadline, f"The page never showed {wanted}."
        page.wait_for_timeout(1000)
        page.evaluate("document.activeElement.blur()")
        press_key(page, "r")  # Streamlit's key for running a page again.


def visit(page, url):
    """Open an address, and give a name if LiverRisk asks for one."""
    watcher_of(page)
    page.goto(url)
    expect(page.locator("h1")).to_be_visible()
    settle(page)
    if page.locator(".st-key-door").get_by_test_id("stForm").count():
        fill(page, "Your name", "Dr Test")
        press(page, "Continue")


def click(page, target):
    """Click what a locator finds, for anything that the actions below do not cover."""
    target.wait_for()
    settle(page)
    target.click()
    settle(page)


def press(page, name, within=None, exact=False):
    button = (within or page).get_by_role("button", name=name, exact=exact or name == "Save")
    click(page, button.first)


def press_option(page, option, group=None, within=None):
    """One of a row of buttons that make a choice."""
    place = within or page
    if group:
        place = place.get_by_role("radiogroup", name=group)
    click(page, place.get_by_role("radio", name=option, exact=True).first)


def press_key(page, key):
    """Press a key, as in "Enter" or "Escape", wherever the focus is."""
    settle(page)
    page.keyboard.press(key)
    settle(page)


def pick_from_menu(page, menu, item):
    press(page, menu)
    click(page, page.get_by_role("menuitem", name=item, exact=True))


def fill(page, label, text, within=None):
    field = (within or page).get_by_label(label, exact=True).filter(visible=True).first
    field.wait_for()
    settle(page)
    field.fill(str(text))
    field.blur()
    settle(page)


def choose(page, label, option, within=None, nth=0):
    box = (within or page).get_by_role("combobox", name=label).nth(nth)
    wanted = page.get_by_role("option", name=option, exact=True)
    for longer in (f"{option} ·", f"Add: {option}"):
        wanted = wanted.or_(page.get_by_role("option", name=longer))
    # The list closes whenever the page scrolls, so the scrolling is finished before it is opened.
    box.wait_for()
    settle(page)
    box.evaluate("box => box.scrollIntoView({block: 'center', behavior: 'instant'})")
    settle(page)
    box.click()
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.insert_text(option)
    settle(page)
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        if not page.get_by_role("listbox").count():  # Something that was drawn late moved the page.
            page.keyboard.press("ArrowDown")
        try:
            wanted.first.click(timeout=_REOPEN_AFTER_MS)
            break
        except PlaywrightTimeoutError:
            if time.monotonic() > deadline:
                raise
    settle(page)


def drag_across(page, canvas, mask, zoom):
    """Drag over a mask's widest row, as the canvas shows it when zoomed about its middle."""
    box, row = canvas.bounding_box(), mask.sum(axis=1).argmax()
    scale = zoom * min(box["width"] / mask.shape[1], box["height"] / mask.shape[0])
    columns = np.flatnonzero(mask[row])
    left, right = (
        box["x"] + box["width"] / 2 + scale * (column - mask.shape[1] / 2)
        for column in (columns[0], columns[-1] + 1)
    )
    y = box["y"] + box["height"] / 2 + scale * (row - mask.shape[0] / 2)
    page.mouse.move(left, y)
    page.mouse.down()
    page.mouse.move(right, y, steps=3)
    page.mouse.up()


def upload(page, files):
    box = page.locator("input[type=file]")
    box.wait_for(state="attached")
    settle(page)
    box.set_input_files(
        [
            {
                "name": name,
                "mimeType": "application/octet-stream",
                "buffer": data.encode() if isinstance(data, str) else data,
            }
            for name, data in files.items()
        ]
    )
    watcher_of(page).wait_for_request(page)
    expect(page.get_by_test_id("stFileChipIconSpinner")).to_have_count(0)
    settle(page)


def expect_toast(page, words):
    """Check that a toast has said this, even if it has gone. Each toast answers only one check."""
    page.wait_for_function(_READ_TOAST, arg=words)


def plotted(page, key):
    """The traces that a chart really holds."""
    chart = page.locator(f".st-key-{key} .js-plotly-plot")
    expect(chart.locator(".main-svg").first).to_be_visible()
    settle(page)
    return chart.evaluate(
        "plot => plot.data.map(t => ({name: t.name, axis: t.yaxis, x: t.x, y: t.y}))"
    )


def card(page, label):
    return page.get_by_test_id("stMetric").filter(has_text=label)


def sign_in(page, url, user):
    visit(page, url)
    page.get_by_role("button", name="Sign in").click()
    page.get_by_placeholder("sub").fill(user)
    page.get_by_role("button", name="Authorize").click()
    expect(page.locator('[data-testid="stApp"] h1')).to_be_visible()
    settle(page)


def open_tab(page, name):
    click(page, page.get_by_role("tab", name=name, exact=True))


def cancel_reopen_and_misfill(page, open_dialog, field, wrong, save="Save", typed=None):
    """Try a dialog in the ways that must save nothing. `wrong` is invalid in `field`."""
    dialog = page.get_by_role("dialog")
    box = dialog.get_by_label(field, exact=True).first
    typed = str(wrong if typed is None else typed)
    open_dialog()
    start = box.input_value()
    box.fill(typed)
    press_key(page, "Escape")
    press(page, "Keep editing")
    expect(box).to_have_value(typed)
    press(page, "Cancel", dialog, exact=True)
    press(page, "Discard", dialog, exact=True)
    expect(dialog).to_have_count(0)

    open_dialog()
    expect(box).to_have_value(start)
    fill(page, field, wrong, dialog)
    press(page, save, dialog)
    expect(dialog.get_by_role("alert").filter(has_text="Nothing was saved")).to_contain_text(field)
    fill(page, field, start, dialog)
    click(page, page.locator(".st-key-close-dialog").get_by_role("button"))
    expect(dialog).to_have_count(0)

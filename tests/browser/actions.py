"""What a user does, in Streamlit's widgets."""

from playwright.sync_api import TimeoutError as BrowserTimeoutError
from playwright.sync_api import expect


def settle(page):
    page.wait_for_timeout(400)
    expect(page.locator('[data-test-script-state="notRunning"]')).to_be_visible()
    expect(page.locator('[data-stale="true"]')).to_have_count(0)
    expect(page.get_by_test_id("stException").or_(page.locator(".st-key-failure"))).to_have_count(0)


def visit(page, url):
    page.goto(url)
    expect(page.locator("h1")).to_be_visible()
    settle(page)
    if page.locator(".st-key-door").get_by_label("Your name").count():
        fill(page, "Your name", "Dr Test")
        press(page, "Continue")


def press(page, name, within=None):
    (within or page).get_by_role("button", name=name, exact=name == "Save").first.click()
    settle(page)


def press_option(page, option, group=None, within=None):
    """One of a row of buttons that make a choice."""
    place = within or page
    if group:
        place = place.get_by_role("radiogroup", name=group)
    place.get_by_role("radio", name=option, exact=True).first.click()
    settle(page)


def fill(page, label, text, within=None):
    field = (within or page).get_by_label(label, exact=True).filter(visible=True).first
    field.fill(str(text))
    field.blur()
    settle(page)


def choose(page, label, option, within=None, nth=0):
    box = (within or page).get_by_role("combobox", name=label).nth(nth)
    box.evaluate("box => box.scrollIntoView({block: 'center'})")
    wanted = page.get_by_role("option", name=option, exact=True).or_(
        page.get_by_role("option", name=f"{option} ·")
    )
    # The list closes whenever the page scrolls, as it may while the box is brought into view.
    for is_last_try in (False, False, True):
        box.click()
        page.keyboard.press("ControlOrMeta+a")
        page.keyboard.insert_text(option)
        try:
            wanted.first.click(timeout=5000)
            break
        except BrowserTimeoutError:
            if is_last_try:
                raise
            box.blur()
    settle(page)


def set_date(page, label, day, within=None):
    field = (within or page).get_by_test_id("stDateInput").filter(has_text=label)
    field.get_by_role("spinbutton").first.click()
    page.keyboard.type(str(day).replace("-", ""))
    field.get_by_text(label).first.click(position={"x": 1, "y": 1})
    settle(page)


def upload(page, files):
    page.locator("input[type=file]").set_input_files(
        [
            {
                "name": name,
                "mimeType": "application/octet-stream",
                "buffer": data.encode() if isinstance(data, str) else data,
            }
            for name, data in files.items()
        ]
    )
    expect(page.get_by_test_id("stFileChipIconSpinner")).to_have_count(0)
    expect(page.get_by_role("button", name="Clear", exact=True)).to_be_visible()
    settle(page)


def plotted(page, key):
    """The traces that a chart really holds."""
    chart = page.locator(f".st-key-{key} .js-plotly-plot")
    expect(chart).to_be_visible()
    return chart.evaluate("plot => plot.data.map(t => ({name: t.name, axis: t.yaxis, y: t.y}))")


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
    page.get_by_role("tab", name=name, exact=True).click()
    settle(page)

"""The one way to build a form: in a dialog, or on a page.

A form opens fresh, saves exactly what is on screen or names the field that stops it, says "Saved"
only after its workflow has returned, and asks before it discards work.

    def _booking(form: Form, follow_up: FollowUp, step: Step) -> None:
        day = form.day("Booked for", step.booked, earliest=today, latest=limit, required=True)
        form.submit("Save", lambda: follow_up.book(step, day), "Booking saved.")

    if st.button("Book"):
        forms.dialog("Booking", _booking, follow_up, step)
"""

from liverrisk.ui.forms.browsing import forget_choice, select_by_id, set_choice
from liverrisk.ui.forms.form import Form
from liverrisk.ui.forms.places import confirm, confirm_button, dialog, on_page, stop_page

__all__ = [
    "Form",
    "confirm",
    "confirm_button",
    "dialog",
    "forget_choice",
    "on_page",
    "select_by_id",
    "set_choice",
    "stop_page",
]

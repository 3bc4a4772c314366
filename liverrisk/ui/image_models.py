"""On the Models page: how the image scores behave in this registry, and heads trained on it."""

from functools import partial

import streamlit as st

from liverrisk.records.access import Actor
from liverrisk.registry.database import Registry
from liverrisk.reports.agreement import bland_altman, roc_curves
from liverrisk.stats.diagnostic import Accuracy
from liverrisk.ui.activation import show_activation
from liverrisk.ui.markdown import plain
from liverrisk.ui.page import NO_TOOLBAR, Clinic, done, progress_bar, refusals
from liverrisk.ultrasound import repeats
from liverrisk.ultrasound.head_card import PATIENTS_EACH_SIDE, HeadCard
from liverrisk.ultrasound.heads import Task
from liverrisk.workflows import head_training
from liverrisk.workflows.agreement import Agreement, agreement

_TITLES = {"steatosis": "Steatosis score", "fibrosis": "Fibrosis signs"}
_PURPOSES = {
    Task.FIBROSIS: "A fibrosis stage, from your biopsies and stiffness results",
    Task.CONTOUR: "Smooth or rough, from your readers' “nodular surface”",
    Task.STEATOSIS: "Steatosis on your scanners, from your biopsies and CAP",
    Task.VIEWS: "Viewpoints, from those that you have set",
}
_MIN_PAIRS = 5


def show_agreement(clinic: Clinic) -> None:
    for score, found in agreement(clinic.registry, clinic.today).items():
        st.subheader(_TITLES[score], anchor=False)
        for column, show in zip(
            st.columns(3), (_show_repeats, _show_scanners, _show_curves), strict=True
        ):
            with column:
                show(score, found)


def _show_repeats(score: str, found: Agreement) -> None:
    st.markdown("**Two acquisitions of one view**")
    if estimate := repeats.repeatability(found.repeats):
        st.plotly_chart(
            bland_altman(found.repeats, "Difference"), config=NO_TOOLBAR, key=f"repeats {score}"
        )
        st.caption(
            f"Repeatability coefficient {estimate.coefficient:.2f} for one image, and "
            f"{estimate.coefficient / 3**0.5:.2f} for three; from {estimate.patients} patients."
        )
    else:
        st.caption(
            f"Unknown. It needs {repeats.PATIENTS_FOR_REPEATABILITY} patients with two separate "
            "acquisitions of one viewpoint at a visit. Near-identical frames do not count."
        )


def _show_scanners(score: str, found: Agreement) -> None:
    st.markdown("**Two scanners**")
    compared = [
        each
        for each in found.scanners.groupby(["scanner_x", "scanner_y"])
        if len(each[1]) >= _MIN_PAIRS
    ]
    for (one, other), pairs in compared:
        st.plotly_chart(
            bland_altman(pairs, "First minus second"),
            config=NO_TOOLBAR,
            key=f"scanners {score} {one!s} {other!s}",
        )
        st.caption(plain(f"{one!s} against {other!s}; {len(pairs)} patients."))
    if not compared:
        st.caption(
            f"Unknown. It needs {_MIN_PAIRS} patients scanned on two scanners within "
            f"{repeats.UNCHANGED_DAYS} days."
        )


def _show_curves(score: str, found: Agreement) -> None:
    st.markdown("**The shipped score against your own tests**")
    if not found.curves:
        st.caption(
            f"Unknown. It needs {PATIENTS_EACH_SIDE} patients on each side of a grade, by biopsy "
            "or elastography near a scan."
        )
        return
    named = [
        (f"{each.name}: AUC {each.auc.text}, {each.patients} patients", each.points)
        for each in found.curves
    ]
    st.plotly_chart(roc_curves(named), config=NO_TOOLBAR, key=f"roc {score}")


def show_heads(clinic: Clinic) -> None:
    for task, purpose in _PURPOSES.items():
        with st.container(border=True):
            with st.container(horizontal=True, vertical_alignment="center"):
                st.markdown(f"**{purpose}**", width="stretch")
                pressed = clinic.may_administer and st.button(f"Train {task}")
            if pressed:
                with refusals(), progress_bar() as progress:
                    head_training.train(clinic.registry, clinic.actor, task, clinic.today, progress)
                    done("A new candidate is ready.")
            for position, (stored, card) in enumerate(
                head_training.trained_heads(clinic.registry, task)
            ):
                if position == 0 or stored.activated_by:
                    _show_card(stored.model_id, card)
                    objections = head_training.objections_to(card)
                    if objections:
                        st.warning(plain(f"Not in use. {' '.join(objections)}"))
                    else:
                        show_activation(clinic, stored, partial(_activate, task))


def _activate(task: Task, registry: Registry, actor: Actor, model_id: int | None) -> None:
    head_training.activate(registry, actor, task, model_id)


def _show_card(model_id: int, card: HeadCard) -> None:
    def row(name: str, own: Accuracy) -> dict[str, str]:
        baseline = card.baseline[name]
        return {
            "Question": name,
            "AUC (95% interval)": own.auc.text,
            "Sensitivity": f"{own.sensitivity:.2f}",
            "Specificity": f"{own.specificity:.2f}",
            "Classical baseline's AUC": baseline.auc.text,
            "Shipped model's AUC": f"{card.shipped_auc[name]:.2f}"
            if name in card.shipped_auc
            else "–",
        }

    st.table([row(*each) for each in card.accuracy.items()], border="horizontal", hide_index=True)
    trend = "" if card.trend_p is None else f" Jonckheere-Terpstra trend: p = {card.trend_p:.2g}."
    kind = "simulated patients" if card.simulated else "patients"
    st.caption(
        f"Head {model_id}: {card.patients} {kind}, {card.images:,} images, cross-validated by "
        f"patient.{trend}"
    )

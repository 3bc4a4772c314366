"""The liver in three dimensions."""

import plotly.graph_objects as go

from liverrisk.ct.rendering import surface_mesh
from liverrisk.records.scans.arrays import Pixels
from liverrisk.records.scans.ct import Grid, Label
from liverrisk.reports.charts.palette import ORANGE, SKY, VERMILION


def liver_in_3d(labels: Pixels, grid: Grid) -> go.Figure:
    """Draw the surfaces of the liver, its vessels and its lesions from a CT's label volume."""
    figure = go.Figure()
    for name, mask, colour, opacity, finest_mm in (
        ("Liver", labels > 0, ORANGE, 0.2, 5),
        ("Vessels (not validated)", labels == Label.VESSEL, SKY, 1, 2.5),
        ("Lesions", labels == Label.TUMOUR, VERMILION, 1, 2.5),
    ):
        if mesh := surface_mesh(mask, grid, finest_mm):
            (x, y, z), (i, j, k) = (each.T for each in mesh)
            figure.add_mesh3d(
                x=x,
                y=y,
                z=z,
                i=i,
                j=j,
                k=k,
                name=name,
                color=colour,
                opacity=opacity,
                showlegend=True,
                hoverinfo="name",
            )
    hidden = {f"{axis}axis": {"visible": False} for axis in "xyz"}
    scene = {**hidden, "aspectmode": "data", "camera": {"eye": {"x": 0, "y": -1.9, "z": 0.3}}}
    return figure.update_layout(height=460, margin={"l": 0, "r": 0, "t": 0, "b": 0}, scene=scene)

"""From image scores to a study's: averaged within each view group, then across the groups."""

import numpy as np
import pandas as pd
from scipy import sparse

from liverrisk.records.views import ALL_VIEWS, Viewpoint

SCORES = ["steatosis", "fibrosis", "coarseness", "roughness"]
_STUDY = ["patient_key", "date"]
_NO_VIEWPOINT = "none"


def by_view_group(images: pd.DataFrame) -> pd.DataFrame:
    """One row per patient, date and view group, and one for `all`; a study is one day's images.

    Columns: patient_key, date, view_group, images, `SCORES`, and embedding if `images` has one.
    Images with no viewpoint count in `all` alone, together weighing as much as one group.
    """
    used = images[images["steatosis"].notna() & ~images["excluded"].astype(bool)]
    groups_of = {str(viewpoint): list(map(str, viewpoint.groups)) for viewpoint in Viewpoint}
    named = used["viewpoint"].astype(object).map(groups_of).astype(object).fillna(_NO_VIEWPOINT)
    groups = _means(used.assign(view_group=named).explode("view_group"))
    overall = _means(groups.assign(view_group=ALL_VIEWS))
    overall["images"] = used.groupby(_STUDY).size().to_numpy()
    studies = pd.concat([groups[groups["view_group"] != _NO_VIEWPOINT], overall])
    return studies.sort_values(["date", "view_group"], ignore_index=True)


def _means(rows: pd.DataFrame) -> pd.DataFrame:
    grouped = rows.groupby([*_STUDY, "view_group"])
    means = grouped[SCORES].mean().assign(images=grouped.size()).reset_index()
    if "embedding" in rows and len(rows):
        group = grouped.ngroup().to_numpy()
        share = (1 / means["images"].to_numpy(np.float32))[group]
        averaging = sparse.csr_array((share, (group, np.arange(len(rows)))))
        means["embedding"] = list(averaging @ np.stack(rows["embedding"].tolist()))
    elif "embedding" in rows:
        means["embedding"] = None
    return means

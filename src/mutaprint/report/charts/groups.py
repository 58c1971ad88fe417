"""Group labels, such as tissues, for the charts of a cohort."""

import pandas as pd

MAX_GROUPS = 40
UNKNOWN_GROUP = "unknown"
OTHER_GROUPS = "other groups"


def label_groups(groups: pd.Series | None, samples: pd.Index) -> pd.Series:
    """A label for every sample. The smallest groups are pooled if there are more than `MAX_GROUPS`."""
    if groups is None:
        return pd.Series(UNKNOWN_GROUP, index=samples)
    labels = groups.reindex(samples).astype("str").fillna(UNKNOWN_GROUP).replace("", UNKNOWN_GROUP)
    sizes = labels.value_counts()
    if len(sizes) <= MAX_GROUPS:
        return labels
    return labels.where(labels.isin(sizes.index[: MAX_GROUPS - 1]), OTHER_GROUPS)

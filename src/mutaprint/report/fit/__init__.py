"""The cohort page, the sample pages and the figures of `fit`."""

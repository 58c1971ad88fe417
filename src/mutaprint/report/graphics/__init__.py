"""A chart is described once, as a `chart.Chart`. `svg` renders it for a page and `canvas` with matplotlib."""

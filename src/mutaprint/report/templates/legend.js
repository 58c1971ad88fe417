// Hovering over a legend entry fades the chart's other series.
function highlightSeriesOnHover(legendEntry) {
  const series = [...legendEntry.closest("svg").querySelectorAll("[data-name]")];
  const isOtherSeries = (node) => node.dataset.name !== legendEntry.dataset.name;
  if (series.every((node) => node.matches(".key") || isOtherSeries(node))) return;
  legendEntry.onmouseenter = () => series.forEach((node) => node.classList.toggle("faded", isOtherSeries(node)));
  legendEntry.onmouseleave = () => series.forEach((node) => node.classList.remove("faded"));
}

document.querySelectorAll(".chart .key").forEach(highlightSeriesOnHover);

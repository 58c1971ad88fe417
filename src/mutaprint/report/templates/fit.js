// Fills the sample card for the selected row. sample_card.html has the markup and sample_card.py the text.

const sampleSection = document.getElementById("sample");
const sampleTable = tables.get("samples");

// Returns a function from a sample's index to its records.
async function decodeRecordList({ offsets, fields }) {
  const getOffset = await decodeIntegers(offsets);
  const columns = await Promise.all(Object.entries(fields).map(async ([name, { values, codes }]) =>
    [name, await decodeJson(values), await decodeIntegers(codes)]));
  const getRecord = (index) => Object.fromEntries(columns.map(([name, values, getCode]) => [name, values[getCode(index)]]));
  return (sample) => Array.from({ length: getOffset(sample + 1) - getOffset(sample) }, (_, i) => getRecord(getOffset(sample) + i));
}

// Returns a function from a sample's index to its observed and reconstructed counts.
async function decodeSpectra({ labels, observed, reconstructed, resolution }) {
  const [getObserved, getReconstructed] = await Promise.all([observed, reconstructed].map(decodeIntegers));
  return (sample) => {
    const indexes = labels.map((_, bar) => sample * labels.length + bar);
    const counts = indexes.map(getObserved);
    const scale = counts.reduce((sum, count) => sum + count, 0) / resolution;
    return { labels, observed: counts, reconstructed: indexes.map((index) => scale * getReconstructed(index)) };
  };
}

// Replaces each {field} in the template's text and attribute values.
function instantiateTemplate(template, record) {
  const substitute = (node) => (node.nodeValue = node.nodeValue.replace(/\{(\w+)\}/g, (_, field) => record[field]));
  const instance = template.content.firstElementChild.cloneNode(true);
  for (const element of [instance, ...instance.querySelectorAll("*")]) {
    [...element.attributes].forEach(substitute);
    [...element.childNodes].filter((node) => node.nodeType === Node.TEXT_NODE).forEach(substitute);
  }
  instance.dataset.instance = "";
  return instance;
}

// The smallest round integer step for which `stepCount` steps reach `maximum`.
function computeTickStep(maximum, stepCount) {
  const magnitude = 10 ** Math.floor(Math.log10(Math.max(maximum / stepCount, 1)));
  return [1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10]
    .map((factor) => factor * magnitude)
    .find((step) => Number.isInteger(step) && stepCount * step >= maximum);
}

// Relabels the y-axis to cover `values`, and returns a function from a value to its y coordinate.
function rescaleAxis(chart, values, isSymmetric) {
  const labels = [...chart.querySelectorAll(".y-labels text")];
  const zeroIndex = isSymmetric ? (labels.length - 1) / 2 : 0;
  const step = computeTickStep(Math.max(...values.map(Math.abs)), labels.length - 1 - zeroIndex);
  labels.forEach((label, index) => (label.textContent = FORMATTERS.integer((index - zeroIndex) * step)));
  const [zeroY, firstTickY] = [zeroIndex, zeroIndex + 1].map((index) => Number(labels[index].getAttribute("y")));
  return (value) => zeroY + ((firstTickY - zeroY) * value) / step;
}

function drawBars(chart, values, getY, formatTooltip) {
  chart.querySelectorAll('[data-name="observed"] rect').forEach((bar, index) => {
    bar.setAttribute("y", Math.min(getY(values[index]), getY(0)));
    bar.setAttribute("height", Math.abs(getY(values[index]) - getY(0)));
    bar.firstChild.textContent = formatTooltip(index);
  });
}

function drawSpectra(panel, { labels, observed, reconstructed }) {
  const formatTooltip = (index) =>
    `${labels[index]}: ${FORMATTERS.integer(observed[index])} observed, ${reconstructed[index].toFixed(1)} reconstructed`;
  const spectrum = panel.querySelector(".spectrum svg");
  const getY = rescaleAxis(spectrum, [...observed, ...reconstructed], false);
  drawBars(spectrum, observed, getY, formatTooltip);
  spectrum.querySelectorAll('[data-name="reconstruction"] circle').forEach((marker, index) =>
    marker.setAttribute("cy", getY(reconstructed[index])));

  const residualChart = panel.querySelector(".residual svg");
  const residuals = observed.map((count, index) => count - reconstructed[index]);
  drawBars(residualChart, residuals, rescaleAxis(residualChart, residuals, true), formatTooltip);
}

function renderSample(sample, recordLists, spectra) {
  document.getElementById("no-sample").hidden = sample >= 0;
  document.getElementById("sample-card").hidden = sample < 0;
  sampleSection.querySelectorAll("[data-instance]").forEach((node) => node.remove());
  if (sample < 0) return;
  for (const template of sampleSection.querySelectorAll("template[data-list]")) {
    template.before(...recordLists[template.dataset.list](sample).map((record) => instantiateTemplate(template, record)));
  }
  for (const node of sampleSection.querySelectorAll("[data-requires]")) {
    node.hidden = !recordLists[node.dataset.requires](sample).length;
  }
  sampleSection.querySelectorAll(".class").forEach((panel, index) => drawSpectra(panel, spectra[index](sample)));
}

function connectTabs() {
  const buttons = [...document.querySelectorAll("#cohort button")];
  const panels = document.querySelectorAll("#cohort .tab");
  buttons.forEach((button) => (button.onclick = () => updateState({ class: button.textContent })));
  subscribeToState((state) => {
    const activeButton = buttons.find((button) => button.textContent === state.get("class")) ?? buttons[0];
    buttons.forEach((button, index) => {
      button.ariaPressed = String(button === activeButton);
      panels[index].hidden = button !== activeButton;
    });
  });
}

// The buttons follow the table's current order and filters.
function connectStepButtons() {
  for (const [id, step] of [["previous-sample", -1], ["next-sample", 1]]) {
    document.getElementById(id).onclick = () => {
      const { rows, selectedRow } = sampleTable;
      const row = rows.at((rows.indexOf(selectedRow) + step) % rows.length);
      if (row !== undefined) navigateTo(sampleTable.buildRowFragment(row));
    };
  }
}

function focusSection(section) {
  section.focus({ preventScroll: true });
  section.scrollIntoView();
}

// A link opens a sample or filters the table, and keeps the cohort's tab.
function handleLinkClick(event) {
  const link = event.target.closest('a[href^="#"]');
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const state = new URLSearchParams(link.getAttribute("href").slice(1));
  state.delete("class");
  if (readState().has("class")) state.set("class", readState().get("class"));
  navigateTo(`#${state}`);
  focusSection(state.has("sample") ? sampleSection : sampleTable.root.closest("section"));
}

async function initializePage() {
  connectTabs();
  connectStepButtons();
  addEventListener("click", handleLinkClick);
  const data = readEmbeddedJson(document.getElementById("sample-data"));
  const spectra = await Promise.all(data.spectra.map(decodeSpectra));
  const recordLists = Object.fromEntries(await Promise.all(
    Object.entries(data.recordLists).map(async ([name, list]) => [name, await decodeRecordList(list)])));
  subscribeToState(() => renderSample(sampleTable.selectedRow, recordLists, spectra));
  if (readState().has("sample")) focusSection(sampleSection);
}

initializePage();

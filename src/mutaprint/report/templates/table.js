// Users' text reaches the page only as text nodes and attribute values, never as HTML.

function createElement(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

const FORMATTERS = {
  text: (value) => value,
  integer: (value) => Math.round(value).toLocaleString("en-US"),
  percent: (value) => `${(100 * value).toFixed(1)}%`,
  fixed: (value) => value.toFixed(2),
  precise: (value) => value.toFixed(3),
  probability: (value) => (value < 0.01 ? "<0.01" : value > 0.99 ? ">0.99" : value.toFixed(2)),
  p_value: (value) => (value < 1e-300 ? "<1e-300" : FORMATTERS.general(value)),
  general: (value) => {
    if (value !== 0 && Math.abs(value) < 0.001) return value.toExponential(1);
    return Number(value.toPrecision(3)).toLocaleString("en-US", { maximumFractionDigits: 5 });
  },
};

// Matches `word` at the start of a word. A final number must match in full: "SBS1" does not match "SBS12".
function compileWordPattern(word) {
  const escaped = word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
  return new RegExp(`(?<![\\p{L}\\d])${escaped}${/\d$/.test(word) ? "(?!\\d)" : ""}`, "iu");
}

// Sorts and filters every row, and puts one page of rows in the document.
class Table {
  constructor(root) {
    Object.assign(this, readEmbeddedJson(root), { root });
    this.allRows = Array.from(this.columns[0] ?? [], (_, row) => row);
    this.body = createElement("tbody", { onkeydown: (event) => this.moveFocus(event) });
    this.headings = this.header.map(({ title }, column) =>
      this.createCell("th", column, createElement("button", { onclick: () => this.toggleSort(column) }, title)));
    const head = createElement("thead", {}, createElement("tr", {}, ...this.headings));
    const table = createElement("table", {}, head, this.body);
    root.append(this.createControls(), createElement("div", { className: "scroll" }, table));
    root.classList.toggle("selectable", Boolean(this.selectionKey));
    subscribeToState((state) => this.render(state));
  }

  getKey(name) {
    return `${this.root.id}.${name}`;
  }

  createControls() {
    this.search = createElement("input", {
      type: "search",
      autocomplete: "off",
      placeholder: this.selectionKey ? `Search, or type a ${this.selectionKey}'s id` : "Search",
      ariaLabel: "Search the table",
      oninput: () => this.updateQuery({ search: this.search.value }, this.getKey("search")),
      onkeydown: ({ key }) => {
        if (key === "Enter") this.body.querySelector(".selected a")?.click();
      },
    });
    this.selects = this.filters.map(({ name, options }) =>
      createElement(
        "select",
        { name, ariaLabel: `Filter by ${name}`, onchange: ({ target }) => this.updateQuery({ [name]: target.value }) },
        new Option(`Any ${name}`, ""),
        ...options.map(([label]) => new Option(label, label))));
    this.selects.forEach((select) => select.setAttribute("autocomplete", "off"));
    const queryNames = ["search", ...this.filters.map(({ name }) => name)];
    const clearQuery = () => this.updateQuery(Object.fromEntries(queryNames.map((name) => [name, ""])));
    this.clearButton = createElement("button", { onclick: clearQuery }, "Clear");
    this.status = createElement("span", { role: "status" });
    this.pageButtons = [["Previous page", "‹", -1], ["Next page", "›", 1]].map(([ariaLabel, text, step]) => {
      const onclick = () => updateState({ [this.getKey("page")]: this.pageIndex + step + 1 });
      return createElement("button", { ariaLabel, onclick }, text);
    });
    const controls = [this.search, ...this.selects, this.clearButton, this.status, ...this.pageButtons];
    return createElement("div", { className: "controls" }, ...controls);
  }

  createCell(tag, column, content) {
    return createElement(tag, { className: this.header[column].format === "text" ? "" : "number" }, content);
  }

  // A new query resets the page and the selection, so that the selected row always satisfies the query.
  updateQuery(values, mergeKey = null) {
    const changes = Object.entries({ ...values, page: "" }).map(([name, value]) => [this.getKey(name), value]);
    updateState({ ...Object.fromEntries(changes), [this.selectionKey]: "" }, mergeKey);
  }

  toggleSort(column) {
    const { title, format } = this.header[column];
    const current = this.headings[column].ariaSort;
    const isAscending = current ? current === "descending" : format === "text";
    updateState({ [this.getKey("sort")]: isAscending ? title : `-${title}`, [this.getKey("page")]: 1 });
  }

  buildRowFragment(row) {
    return buildFragment({ [this.selectionKey]: this.columns[0][row], [this.getKey("page")]: "" });
  }

  moveFocus(event) {
    const sibling = { ArrowDown: "nextElementSibling", ArrowUp: "previousElementSibling" }[event.key];
    const link = sibling && event.target.closest("tr")[sibling]?.querySelector("a");
    if (!link) return;
    event.preventDefault();
    link.focus();
  }

  searchRows(rows, query) {
    const words = query.toLowerCase().split(/\s+/).filter(Boolean);
    if (!words.length) return rows;
    const ids = this.selectionKey ? this.columns[0] : null;
    for (const normalize of ids ? [(id) => id, (id) => id.toLowerCase()] : []) {
      const exactMatches = rows.filter((row) => normalize(ids[row]) === normalize(query.trim()));
      if (exactMatches.length) return exactMatches;
    }
    const textColumns = this.columns.filter((_, column) => this.header[column].format === "text");
    const patterns = words.map(compileWordPattern);
    const matchesWord = (row, index) =>
      ids?.[row].toLowerCase().includes(words[index]) || textColumns.some((cells) => patterns[index].test(cells[row]));
    return rows.filter((row) => words.every((_, index) => matchesWord(row, index)));
  }

  filterRows(rows, state) {
    for (const { name, options } of this.filters) {
      const value = state.get(this.getKey(name));
      const option = options.find(([label]) => label === value);
      if (value) rows = option ? rows.filter(decodeMask(option[1])) : [];
    }
    return rows;
  }

  sortRows(rows, sortKey) {
    const isAscending = !sortKey.startsWith("-");
    const column = this.header.findIndex(({ title }) => title === sortKey.slice(isAscending ? 0 : 1));
    this.headings.forEach((heading) => (heading.ariaSort = null));
    if (column < 0) return rows;
    this.headings[column].ariaSort = isAscending ? "ascending" : "descending";
    const cells = this.columns[column];
    const isText = this.header[column].format === "text";
    const compare = isText ? new Intl.Collator("en", { numeric: true }).compare : (a, b) => a - b;
    const isEmpty = (row) => cells[row] === null || cells[row] === "";
    return rows.toSorted((a, b) => isEmpty(a) - isEmpty(b) || (isAscending ? 1 : -1) * compare(cells[a], cells[b]));
  }

  render(state) {
    const getValue = (name) => state.get(this.getKey(name)) ?? "";
    const matchingRows = this.searchRows(this.filterRows(this.allRows, state), getValue("search"));
    this.rows = this.sortRows(matchingRows, getValue("sort"));
    // With no id in the URL the first row is selected; an unknown id selects none.
    const selectedId = state.get(this.selectionKey);
    this.selectedRow = selectedId ? this.columns[0].indexOf(selectedId) : (this.rows[0] ?? -1);

    const lastPageIndex = Math.max(Math.ceil(this.rows.length / this.pageSize) - 1, 0);
    const selectedPageIndex = Math.floor(this.rows.indexOf(this.selectedRow) / this.pageSize);
    const pageNumber = Number.parseInt(getValue("page")) || selectedPageIndex + 1;
    this.pageIndex = Math.min(Math.max(pageNumber - 1, 0), lastPageIndex);
    const start = this.pageIndex * this.pageSize;
    const pageRows = this.rows.slice(start, start + this.pageSize);
    this.body.replaceChildren(...pageRows.map((row) => this.createRow(row)));

    if (this.search.value !== getValue("search")) this.search.value = getValue("search");
    this.selects.forEach((select) => (select.value = getValue(select.name)));
    this.clearButton.hidden = !getValue("search") && !this.filters.some(({ name }) => getValue(name));
    this.pageButtons[0].disabled = this.pageIndex === 0;
    this.pageButtons[1].disabled = this.pageIndex === lastPageIndex;
    this.status.textContent = this.formatStatus(start, start + pageRows.length);
  }

  createRow(row) {
    const contents = this.columns.map((cells, column) =>
      cells[row] === null ? "" : FORMATTERS[this.header[column].format](cells[row]));
    const line = createElement("tr");
    if (this.selectionKey) {
      const link = (contents[0] = createElement("a", { href: this.buildRowFragment(row) }, contents[0]));
      line.classList.toggle("selected", row === this.selectedRow);
      line.onclick = ({ target }) => {
        if (target !== link && getSelection().isCollapsed) link.click();
      };
    }
    line.append(...contents.map((content, column) => this.createCell("td", column, content)));
    return line;
  }

  formatStatus(start, end) {
    const { integer } = FORMATTERS;
    const range = end ? `${integer(start + 1)}–${integer(end)} of ${integer(this.rows.length)}` : "No rows";
    const isTruncated = this.allRows.length < this.total;
    return isTruncated ? `${range} (this page has the first ${integer(this.allRows.length)} of ${integer(this.total)})` : range;
  }
}

const tables = new Map([...document.querySelectorAll(".table")].map((root) => [root.id, new Table(root)]));

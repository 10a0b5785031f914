// A table that sorts, searches and turns pages. Strings only ever become text nodes.

const PAGE_ROWS = 10;
const collator = new Intl.Collator("en", { numeric: true });

function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter((child) => child != null));
  return node;
}

// A column has a `title`, a `value(row)` to sort by, and may have a `show(row)` and a `style`.
// Columns of style "text" are searched, through `words(row)` where they have it.
// Returns the function that fills the table.
function makeTable(host, columns, whenEmpty) {
  let rows = [], page = 0, sorted = null, descending = false;
  const isText = (column) => column.style?.includes("text");
  const control = (label, ariaLabel, step) =>
    element("button", { ariaLabel, onclick: () => show(page + step) }, label);
  const search = element("input", { type: "search", placeholder: "Search", ariaLabel: "Search this table" });
  const [back, forward] = [control("‹", "Previous page", -1), control("›", "Next page", 1)];
  const place = element("output");
  const tools = element("div", { className: "tools" }, search, place, back, forward);
  const headers = columns.map((column) => {
    const label = column.value ? element("button", { onclick: () => sortBy(column) }, column.title) : column.title;
    return element("th", { className: column.style ?? "", scope: "col" }, label);
  });
  const body = element("tbody");
  const table = element("table", {}, element("thead", {}, element("tr", {}, ...headers)), body);
  const nothing = element("p", { className: "muted" });
  host.append(tools, element("div", { className: "scroll" }, table, nothing));
  search.oninput = () => show(0);

  function sortBy(column) {
    descending = column === sorted ? !descending : !isText(column) && !column.style?.includes("rank");
    sorted = column;
    headers.forEach((header, at) => {
      header.ariaSort = columns[at] !== column ? null : descending ? "descending" : "ascending";
    });
    show(0);
  }

  function compare(first, second) {
    const [a, b] = [sorted.value(first), sorted.value(second)];
    if (a == null || b == null) return (a == null) - (b == null);
    return (typeof a === "string" ? collator.compare(a, b) : a - b) * (descending ? -1 : 1);
  }

  function cell(column, row) {
    const content = [(column.show ?? column.value)(row) ?? "–"].flat();
    return element("td", { className: column.style ?? "" }, ...content);
  }

  function show(wanted) {
    const terms = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const words = (row) =>
      columns.filter(isText).map((column) => (column.words ?? column.value)(row)).join(" ").toLowerCase();
    const found = rows.filter((row) => terms.every((term) => words(row).includes(term)));
    if (sorted) found.sort(compare);
    page = wanted;
    const [start, stop] = [page * PAGE_ROWS, Math.min((page + 1) * PAGE_ROWS, found.length)];
    const line = (row) => element("tr", {}, ...columns.map((column) => cell(column, row)));
    body.replaceChildren(...found.slice(start, stop).map(line));
    place.value = found.length ? `${start + 1}–${stop} of ${found.length.toLocaleString("en")}` : "";
    [back.disabled, forward.disabled] = [start === 0, stop === found.length];
    tools.hidden = rows.length < 2 && !terms.length;
    table.hidden = !found.length;
    nothing.textContent = found.length ? "" : rows.length ? "No listed row matches." : whenEmpty;
  }

  return (newRows) => {
    rows = newRows;
    show(0);
  };
}

// Lists that turn pages, and tables that also sort. Both keep their state in the view, under their host's id.

const collator = new Intl.Collator("en", { numeric: true });
const pageKeys = [];

// `source` has `rows()`, the view's `keys` that they depend on, what to say when `empty()`, and may have the
// `total()` of which the page holds only those rows. `fill` is given one page of them.
function makePages(host, source, size, content, fill) {
  const key = `${host.id}.page`;
  let page = 0, last = 0;
  const control = (label, ariaLabel, step) => element("button", {
    ariaLabel, onclick: () => page + step >= 0 && page + step <= last && go({ [key]: page + step + 1, at: host.closest("section").id }, true),
  }, label);
  const [back, forward] = [control("‹", "Previous page", -1), control("›", "Next page", 1)];
  const [place, remark] = [element("output"), element("p", { className: "remark" })];
  const tools = element("div", { className: "tools" }, place, back, forward);
  host.append(content, remark, tools);
  pageKeys.push(key);
  watch([key, ...source.keys], (wanted) => {
    const rows = source.rows(), total = source.total?.() ?? rows.length;
    last = Math.max(Math.ceil(rows.length / size) - 1, 0);
    page = Math.min(Math.max(parseInt(wanted) - 1 || 0, 0), last);
    const [start, stop] = [page * size, Math.min((page + 1) * size, rows.length)];
    [content.hidden, tools.hidden] = [!rows.length, !last];
    fill(rows.slice(start, stop));
    place.value = `${whole(start + 1)}–${whole(stop)} of ${whole(rows.length)}`;
    [back.ariaDisabled, forward.ariaDisabled] = [page === 0, page === last];
    const partial = `This page has room for ${whole(rows.length)} of these ${whole(total)}. “persuasion export” gives them all.`;
    remark.textContent = total > rows.length ? partial : rows.length ? "" : source.empty();
  });
}

const firstPages = () => Object.fromEntries(pageKeys.map((key) => [key, null]));

// A column has a `title`, and may have a `value(row)` to sort by, a `show(row)` and a `style`.
function makeTable(host, columns, source) {
  const key = `${host.id}.sort`;
  const nameOf = (column) => column.title.toLowerCase().replaceAll(" ", "_");
  const order = () => {
    const wanted = view().get(key) ?? "";
    const column = columns.find((column) => column.value && nameOf(column) === wanted.replace(/^-/, ""));
    return { column, descending: wanted.startsWith("-") };
  };

  function sortBy(column) {
    const descending = column === order().column ? !order().descending : !/text|rank/.test(column.style);
    go({ [key]: (descending ? "-" : "") + nameOf(column), [`${host.id}.page`]: null, at: host.closest("section").id });
  }

  function rows() {
    const { column, descending } = order();
    return !column ? source.rows() : source.rows().toSorted((first, second) => {
      const [a, b] = [column.value(first), column.value(second)];
      if (a == null || b == null) return (a == null) - (b == null);
      return (typeof a === "string" ? collator.compare(a, b) : a - b) * (descending ? -1 : 1);
    });
  }

  const headers = columns.map((column) => element("th", { className: column.style ?? "", scope: "col" },
    column.value ? element("button", { onclick: () => sortBy(column) }, column.title) : column.title));
  const cell = (column, row) =>
    element("td", { className: column.style ?? "" }, ...[(column.show ?? column.value)(row) ?? "–"].flat());
  const body = element("tbody");
  const table = element("table", {}, element("thead", {}, element("tr", {}, ...headers)), body);
  makePages(host, { ...source, rows, keys: [key, ...source.keys] }, 10, element("div", { className: "scroll" }, table), (shown) => {
    const { column, descending } = order();
    headers.forEach((header, at) => (header.ariaSort = columns[at] !== column ? null : descending ? "descending" : "ascending"));
    body.replaceChildren(...shown.map((row) => element("tr", {}, ...columns.map((column) => cell(column, row)))));
  });
}

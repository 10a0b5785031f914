// Unpacks the data, fills the tables, and draws the chosen category.

const byId = (id) => document.getElementById(id);
const all = (selector) => [...document.querySelectorAll(selector)];

function unpack(id) {
  const bytes = Uint8Array.from(atob(byId(id).textContent), (char) => char.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
}

function toRows(columns) {
  const names = Object.keys(columns);
  return columns[names[0]].map((_, at) => Object.fromEntries(names.map((name) => [name, columns[name][at]])));
}

const data = JSON.parse(await unpack("data"));
document.head.append(element("script", {}, await unpack("library")));
const items = toRows(data.lists.items);
const picker = byId("category");
const drawnCategories = data.categories.slice(0, data.rows.gap.length);
const views = new WeakMap();

async function draw(host, template, rows) {
  views.get(host)?.finalize();
  host.replaceChildren();
  host.classList.toggle("empty", !rows.length);
  if (!rows.length) return;
  const spec = structuredClone({ ...template, data: { values: rows }, config: data.config, padding: { top: 4, bottom: 4, left: 2, right: 8 } });
  if (spec.facet) {
    spec.spec.width = Math.floor((host.clientWidth - 76) / 2);
    spec.spec.height = Math.min(spec.spec.width * 1.2, 190);
  } else {
    Object.assign(spec, { width: host.clientWidth, autosize: { type: "fit-x", contains: "padding" } });
  }
  const canvas = host.appendChild(element("div"));
  views.set(host, await vegaEmbed(canvas, spec, { mode: "vega-lite", renderer: "svg", actions: false }));
}

// One chart at a time, so that the page stays alive, and a later choice stops an earlier one.
let latestDrawing = 0;
async function drawCharts() {
  const drawing = ++latestDrawing;
  byId("chosen").ariaBusy = true;
  for (const host of all("[data-figure]")) {
    const name = host.dataset.figure;
    await draw(host, data.specs[name], data.rows[name][picker.value]);
    await new Promise((resume) => setTimeout(resume));
    if (drawing !== latestDrawing) return;
  }
  byId("chosen").ariaBusy = false;
}

function toggleHistory(item, button) {
  const line = button.closest("tr");
  button.ariaExpanded = button.ariaExpanded !== "true";
  if (button.ariaExpanded === "false") return line.nextSibling.remove();
  const chart = element("div", { className: "chart" });
  const colSpan = [...line.cells].filter((cell) => cell.offsetWidth).length;
  const reading = small(`${whole(item.n_ratings)} ratings. ${data.history.reading}`);
  line.after(element("tr", { className: "detail" }, element("td", { colSpan, className: "text" }, chart, reading)));
  draw(chart, data.history.spec, [item]);
}

const lists = Object.entries(listColumns(data, toggleHistory)).map(
  ([name, columns]) => [data.lists[name], makeTable(byId(name), columns, "No item qualifies.")]);

function fillLists() {
  for (const [places, fill] of lists) {
    const listed = byId("each").checked ? places.each[picker.value] : places.overall;
    fill(listed.map((at, place) => ({ ...items[at], rank: place + 1 })));
  }
}

function choose(index) {
  const category = drawnCategories[index];
  picker.value = index;
  Object.assign(byId("verdict"), { className: `badge ${category.verdict}`, textContent: category.label });
  all("[data-says]").forEach((node) => (node.textContent = category[node.dataset.says]));
  fillLists();
  drawCharts();
}

function narrowTo(index) {
  byId("each").checked = true;
  choose(index);
}

function goTo(index) {
  narrowTo(index);
  byId("chosen").scrollIntoView();
}

const options = drawnCategories.map((row, index) => new Option(row.category, index));
picker.append(...options.sort((a, b) => collator.compare(a.text, b.text)));
picker.onchange = () => narrowTo(picker.value);
byId("overall").onchange = byId("each").onchange = fillLists;
all("[data-category]").forEach((button) => (button.onclick = () => goTo(button.dataset.category)));

if (byId("categories")) {
  const columns = categoryColumns((row) => row.index < drawnCategories.length, (row) => goTo(row.index));
  makeTable(byId("categories"), columns)(data.categories.map((row, index) => ({ ...row, index })));
}
const records = { changed: data.changes, rejects: data.rejects, inputs: data.inputs };
for (const [id, columns] of Object.entries(recordColumns(data))) {
  if (byId(id)) makeTable(byId(id), columns)(toRows(records[id]));
}
choose(0);

let drawnWidth = byId("chosen").clientWidth;
new ResizeObserver(() => {
  if (byId("chosen").clientWidth === drawnWidth) return;
  drawnWidth = byId("chosen").clientWidth;
  requestAnimationFrame(drawCharts);
}).observe(byId("chosen"));

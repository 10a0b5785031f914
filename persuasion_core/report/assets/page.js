// Unpacks the data, and ties each part of the page to the view.

const [data, held, curves] = await Promise.all(["data", "items", "curves"].map(async (id) => JSON.parse(await unpack(id))));
document.head.append(element("script", {}, await unpack("library")));

const categories = data.categories.map((row, index) => ({ ...row, index }));
const histories = toRows(held.histories);
const items = toRows(held.items).map((item, at) => ({ ...item, history: histories[at] }));
// The view names an item by its id. Long ids are cut, and may then be alike.
const itemsByKey = new Map();
items.forEach((item, at) => itemsByKey.set((item.key = itemsByKey.has(item.item_id) ? `${item.item_id} ${at}` : item.item_id), item));

const chosen = () => categories.length === 1 ? categories[0] : categories.find((row) => row.category === view().get("category"));
const scope = () => chosen() ?? data.all;

// The rows of the chosen category, of which there are `tally[name]` in the lake.
function source(name, rows, categoryOf, empty) {
  const inScope = () => {
    const index = chosen()?.index;
    return rows.filter((row) => index == null || categoryOf(row) === index);
  };
  return { keys: ["category"], rows: inScope, total: () => scope().tally[name], empty: () => empty };
}

function startBar() {
  const [picker, box] = [byId("category"), byId("query")];
  const options = categories.map((row) => new Option(row.category, row.index));
  picker.append(...options.sort((a, b) => collator.compare(a.text, b.text)));
  picker.onchange = () => {
    // Lists above change in height, so hold the section that is being read where it is.
    const reading = all("main > section").find((section) => section.getBoundingClientRect().bottom > 120);
    const before = reading.getBoundingClientRect().top;
    go({ ...firstPages(), category: categories[picker.value]?.category, at: reading.id });
    scrollBy(0, reading.getBoundingClientRect().top - before);
  };
  box.oninput = () => {
    go({ q: box.value || null, "found.page": null, at: box.value ? "search" : null }, view().has("q"));
    byId("search").scrollIntoView();
  };
  watch(["category"], () => (picker.value = chosen()?.index ?? ""));
  watch(["q"], (query) => {
    if (box.value !== (query ?? "")) box.value = query;
    byId("search").hidden = !query?.trim();
  });
  all("nav a").forEach((anchor) => (anchor.onclick = (event) => {
    event.preventDefault();
    const section = new URLSearchParams(anchor.hash.slice(1)).get("at");
    moveTo(section, section === "researchers" ? { charts: 1 } : {});
  }));
}

function startAnswers() {
  watch(["category"], () => {
    const { tally } = scope();
    all("[data-says]").forEach((node) => (node.textContent = scope()[node.dataset.says] ?? ""));
    all("h2 .scope").forEach((node) => (node.textContent = categories.length > 1 ? scope().category ?? "All categories" : ""));
    const causes = Object.keys(data.parts).filter((part) => tally[part]).sort((a, b) => tally[b] - tally[a]);
    byId("causes").hidden = !causes.length;
    byId("cause-bars").replaceChildren(...causes.flatMap((part) => [
      element("span", {}, data.parts[part]),
      element("i", { style: `width: ${(100 * tally[part]) / (tally.overrated + tally.underrated)}%` }),
      element("span", {}, whole(tally[part])),
    ]));
    byId("earlier-count").textContent = whole(tally.earlier);
    byId("what-to-do").hidden = !tally.urgent;
    byId("earlier-part").hidden = !tally.earlier;
    byId("timeline-reading").hidden = !(tally.urgent + tally.earlier);
    byId("verdicts").hidden = Boolean(chosen());
  });
  makeTable(byId("verdicts"), CATEGORY_COLUMNS, { keys: [], rows: () => categories });
}

function startLists() {
  for (const [name, columns] of Object.entries(LIST_COLUMNS)) {
    const listed = held.lists[name].map((at) => items[at]);
    makeTable(byId(name), columns, source(name, listed, (item) => item.category, byId(name).dataset.empty));
  }
  for (const name of ["urgent", "earlier"]) {
    const listed = data.incidents.filter((incident) => items[incident.item] && incident.urgent === (name === "urgent"));
    const cards = element("div", { className: "cards" });
    makePages(byId(name), source(name, listed, (incident) => items[incident.item].category, ""), 4, cards,
      (shown) => cards.replaceChildren(...shown.map(incidentCard)));
  }
}

function startSearch() {
  const partial = items.length < data.all.tally.items;
  byId("partial").hidden = !partial;
  byId("n-held").textContent = whole(items.length);
  const rows = () => (view().get("q")?.trim() ? search(view().get("q")) : []);
  makeTable(byId("found"), DISPLAY_COLUMNS, {
    keys: ["q"], rows, empty: () => (partial ? "None of the items in this page matches." : "No item matches. Try fewer words."),
  });
  watch(["item"], (key) => showItem(itemsByKey.get(key)));
  byId("item").onclose = () => view().has("item") && !byId("item").open && go({ item: null });
  byId("item").onclick = (event) => event.target === byId("item") && byId("item").close();
}

function startRecord() {
  const indexes = new Map(categories.map((row) => [row.category, row.index]));
  const changes = toRows(data.changes).map((row) => ({ ...row, item: itemsByKey.get(row.item_id) }));
  const inScope = source("changes", changes, (row) => indexes.get(row.category), "No item of this category changed.");
  if (byId("changed")) makeTable(byId("changed"), CHANGE_COLUMNS, inScope);
  if (byId("rejects")) makeTable(byId("rejects"), REJECT_COLUMNS, { keys: [], rows: () => toRows(data.rejects) });
  makeTable(byId("inputs"), INPUT_COLUMNS, { keys: [], rows: () => toRows(data.inputs), empty: () => "" });
}

function startResearch() {
  watch(["category"], () => {
    const category = chosen() ?? categories[0], isDrawn = category.index < curves.gap.length;
    all("[data-notes]").forEach((node) => (node.textContent = category[node.dataset.notes] ?? ""));
    [byId("no-choice").hidden, byId("no-room").hidden, byId("drawn").hidden] = [Boolean(chosen()), isDrawn, !isDrawn];
    if (isDrawn) all("[data-figure]").forEach((host) => setChart(host, host.dataset.figure, curves[host.dataset.figure][category.index]));
  });
}

function startFolds() {
  all("details").forEach((fold) => {
    const key = fold.dataset.key;
    watch([key], (open) => (fold.open = Boolean(open)));
    fold.ontoggle = () => fold.open !== view().has(key) && go({ [key]: fold.open ? 1 : null, at: fold.closest("section").id }, true);
  });
}

[startBar, startAnswers, startLists, startSearch, startRecord, startResearch, startFolds, startViewing].forEach((start) => start());
document.body.ariaBusy = false;

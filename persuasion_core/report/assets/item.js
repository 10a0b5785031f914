// One incident's card, one item's window, and the search for items.

const nameOf = (item) => item.title || item.item_id;
const itemLink = (item) => link(nameOf(item), () => go({ item: item.key }));
const factsOf = (item) =>
  [item.title && item.item_id, categories.length > 1 && categories[item.category].category].filter(Boolean);

function incidentWords(incident) {
  const score = (value) => element("b", {}, decimal(value));
  return [
    element("p", {}, element("b", {}, `${incident.rush}. `), incident.sentences),
    element("p", {}, "Today its plain mean is ", score(incident.score_with), " with them, and ", score(incident.score_without), " without."),
    small(incident.facts),
  ];
}

function incidentCard(incident) {
  const item = items[incident.item];
  return element("article", { className: "panel" },
    element("div", { className: "heading" }, element("h4", {}, itemLink(item)),
      incident.new && badge("new", "New"), badge(incident.status, sentence(incident.status))),
    small(factsOf(item).join(" · ")),
    ...incidentWords(incident),
    timelineChart(incident.history, [incident]));
}

function gapTable(item) {
  const range = (name) => item[`${name}_low`] != null && small(`likely ${decimal(item[`${name}_low`])} to ${decimal(item[`${name}_high`])}`);
  const line = (className, label, value, remark) =>
    element("tr", { className }, element("th", { scope: "row" }, label, remark), element("td", {}, value));
  const parts = Object.entries(data.parts).filter(([name]) => item[name]);
  return element("table", { className: "sum" }, element("tbody", {},
    line("", "Plain mean", decimal(item.extrinsic_score)),
    ...parts.map(([name, label]) => line("part", `allowing for ${label.toLowerCase()}`, signed(-item[name]))),
    line("", "Own quality, over its life", decimal(item.intrinsic_score), range("intrinsic")),
    line("display", "Ranking score: its quality now", decimal(item.ranking_score), range("ranking"))));
}

function showItem(item) {
  const dialog = byId("item");
  if (!item) return dialog.close();
  const incidents = data.incidents.filter((incident) => items[incident.item] === item).sort((a, b) => a.days[0] - b.days[0]);
  const rank = `rank ${whole(item.rank_in_category)} of ${whole(categories[item.category].tally.items)}`;
  byId("item-name").textContent = nameOf(item);
  byId("item-body").replaceChildren(
    small([...factsOf(item), `${whole(item.n_ratings)} ${item.n_ratings === 1 ? "rating" : "ratings"}`, rank].join(" · ")),
    element("p", { className: "answer" }, `${data.standings[item.standing + 1]}. ${sentence(item.reason)}.`),
    gapTable(item),
    ...incidents.flatMap(incidentWords),
    timelineChart(item.history, incidents));
  if (!dialog.open) dialog.showModal();
}

// Text without its case or accents. A few letters have no form without their stroke.
const PLAIN_LETTERS = { ø: "o", ł: "l", đ: "d", ı: "i", ß: "ss", æ: "ae", œ: "oe", ς: "σ", "’": "'" };
const folded = (text) =>
  text.normalize("NFKD").toLowerCase().replace(/\p{M}/gu, "").replace(/[øłđıßæœς’]/g, (letter) => PLAIN_LETTERS[letter]);

// Items that hold every word. An exact id or title leads, then those that start so, and then the most rated.
function search(query) {
  const wanted = folded(query).trim(), terms = wanted.split(/\s+/);
  const names = (item) => (item.names ??= [item.item_id, item.title ?? ""].map(folded));
  const closeness = (item) => names(item).includes(wanted) + names(item).some((name) => name.startsWith(wanted));
  return items.filter((item) => terms.every((term) => names(item).some((name) => name.includes(term))))
    .sort((a, b) => closeness(b) - closeness(a) || b.n_ratings - a.n_ratings);
}

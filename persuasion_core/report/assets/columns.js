// The columns of each table.

const numberColumn = (title, name, format, style = "") =>
  ({ title, style, value: (row) => row[name], show: (row) => format(row[name]) });
const textColumn = (title, name, style = "") => ({ title, style: `text ${style}`, value: (row) => row[name] });

const ITEM = {
  title: "Item", style: "text name", value: nameOf,
  show: (item) => [itemLink(item), small(factsOf(item).join(" · ")), element("span", { className: "narrow" }, sentence(item.reason))],
};
const REASON = { ...textColumn("Why", "reason", "wide"), show: (item) => sentence(item.reason) };
const RATINGS = numberColumn("Ratings", "n_ratings", whole, "wide");
const PLAIN = numberColumn("Plain mean", "extrinsic_score", decimal);
const DISPLAY = numberColumn("Ranking score", "ranking_score", decimal, "strong");

const GAP_COLUMNS = [
  ITEM, REASON, RATINGS, PLAIN, numberColumn("Own quality", "intrinsic_score", decimal),
  numberColumn("Gap", "score_gap", signed, "strong"),
];
const DISPLAY_COLUMNS = [
  ITEM, { ...REASON, title: "Remarks" }, RATINGS, PLAIN, DISPLAY,
  numberColumn("Rank", "rank_in_category", whole, "rank"),
];
const LIST_COLUMNS = {
  overrated: GAP_COLUMNS,
  underrated: GAP_COLUMNS,
  best: DISPLAY_COLUMNS,
  shifted: DISPLAY_COLUMNS,
  cascades: [ITEM, { ...REASON, title: "Remarks" }, RATINGS, numberColumn("Corrected γ", "gamma", decimal, "strong")],
};

const CATEGORY_COLUMNS = [
  { ...textColumn("Category", "category", "name"),
    show: (row) => [element("b", {}, row.category), element("br"), badge(row.verdict, row.label), element("br"),
                    link("See its charts", () => moveTo("researchers", { ...firstPages(), category: row.category, charts: 1 }))] },
  { title: "Answer", style: "text", show: (row) => [row.herding, small(row.copying)] },
  RATINGS,
  { title: "Scores that mislead", style: "wide", value: (row) => row.tally.overrated + row.tally.underrated,
    show: (row) => `${whole(row.tally.overrated + row.tally.underrated)} of ${whole(row.tally.judged)}` },
];

const CHANGE_COLUMNS = [
  { title: "Item", style: "text name", value: nameOf,
    show: (row) => [row.item ? itemLink(row.item) : nameOf(row), small(row.title && row.item_id),
                    element("span", { className: "narrow" }, row.what)] },
  textColumn("What happened", "what", "wide"),
  numberColumn("Ratings before", "ratings_before", whole, "wide"),
  numberColumn("Ratings now", "ratings_after", whole, "wide"),
  numberColumn("Score before", "before", decimal),
  numberColumn("Score now", "after", decimal),
  numberColumn("Move", "move", signed, "strong"),
];

const REJECT_COLUMNS = [
  textColumn("Reason", "reason"),
  { title: "For example", style: "text name", show: (row) => [row.values.filter(Boolean).join(", "), small(row.source && `in ${row.source}`)] },
  numberColumn("Records", "records", whole),
];
const INPUT_COLUMNS = [textColumn("Name", "name", "name"), textColumn("Read as", "format"), numberColumn("Records", "records", whole)];

// The columns of each table.

const whole = (number) => number?.toLocaleString("en");
const decimal = (number) => number?.toFixed(2).replace("-", "−");
const signed = (number) => (number > 0 ? "+" : "") + (decimal(number) ?? "–");
const small = (text) => element("small", {}, text);
const badge = (category) => element("span", { className: `badge ${category.verdict}` }, category.label);

const numberColumn = (title, name, format, style = "") =>
  ({ title, style, value: (row) => row[name], show: (row) => format(row[name]) });
const textColumn = (title, name, style = "") => ({ title, style: `text ${style}`, value: (row) => row[name] });
const intervalColumn = (title, name, low, high, style = "") =>
  ({ title, style, value: (row) => row[name],
     show: (row) => [decimal(row[name]), small(`${decimal(row[low])}–${decimal(row[high])}`)] });

function itemColumn(withCategory, open) {
  const name = (row) => row.title || row.item_id;
  return {
    title: "Item", style: "text name", value: name,
    words: (row) => [row.title, row.item_id, row.category].join(" "),
    show: (row) => [
      open ? element("button", { className: "link", ariaExpanded: false, onclick: (event) => open(row, event.currentTarget) }, name(row))
           : name(row),
      small([row.title && row.item_id, withCategory && row.category].filter(Boolean).join(" · ")),
    ],
  };
}

function sparkline(item, [low, high]) {
  const shape = (tag, attributes) => {
    const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
    Object.entries(attributes).forEach(([name, value]) => node.setAttribute(name, value));
    return node;
  };
  const height = (rating) => 95 - (90 * (rating - low)) / (high - low);
  const points = item.means.map((mean, at) => `${(100 * at) / (item.means.length - 1)},${height(mean)}`);
  const level = height(item.intrinsic_score);
  const picture = shape("svg", { class: "spark", viewBox: "0 0 100 100", preserveAspectRatio: "none", role: "img",
                                 "aria-label": `Ratings from ${item.means[0]} to ${item.means.at(-1)}` });
  picture.append(shape("line", { x1: 0, x2: 100, y1: level, y2: level }), shape("polyline", { points: points.join(" ") }));
  return picture;
}

function listColumns(data, open) {
  const around = (...middle) => [
    numberColumn("#", "rank", whole, "rank wide"),
    itemColumn(data.categories.length > 1, open),
    numberColumn("Ratings", "n_ratings", whole, "wide"),
    ...middle,
    { title: "History", show: (row) => sparkline(row, data.scale) },
  ];
  const isSure = (row) => row.extrinsic_score > row.intrinsic_high || row.extrinsic_score < row.intrinsic_low;
  const gaps = around(
    numberColumn("Plain mean", "extrinsic_score", decimal),
    intervalColumn("Intrinsic score", "intrinsic_score", "intrinsic_low", "intrinsic_high"),
    { title: "Gap", value: (row) => row.score_gap,
      show: (row) => [element("b", {}, signed(row.score_gap)), isSure(row) ? null : small("unsure")] },
  );
  const cascades = around(
    numberColumn("Plain mean", "extrinsic_score", decimal, "wide"),
    intervalColumn("Raw γ", "gamma", "gamma_low", "gamma_high"),
    { title: "Corrected γ", value: (row) => row.gamma_shrunk,
      show: (row) => [element("b", {}, decimal(row.gamma_shrunk)), small(row.gamma_significant ? "clear" : "unsure")] },
  );
  return { overrated: gaps, underrated: gaps, cascades };
}

function categoryColumns(isDrawn, open) {
  return [
    { ...textColumn("Category", "category", "name"),
      show: (row) => isDrawn(row) ? element("button", { className: "link", onclick: () => open(row) }, row.category)
                                  : row.category },
    { ...textColumn("Verdict", "label"), show: (row) => [badge(row), small(row.verdict_sentence)] },
    numberColumn("Items", "n_items", whole, "wide"),
    numberColumn("Ratings", "n_ratings", whole, "wide"),
    numberColumn("Mean", "mean_score", decimal, "wide"),
    numberColumn("γ", "gamma_pooled", decimal, "wide"),
    numberColumn("Typical gap", "typical_gap", decimal),
  ];
}

const CAUSES = {
  new_ratings: "new ratings", removed_ratings: "removed ratings",
  edited_ratings: "edited ratings", category_model: "the category's fit",
};

function recordColumns(data) {
  const values = (row) => row.values.map((value) => (value ? `“${value}”` : "(empty)")).join(", ");
  return {
    changed: [
      itemColumn(data.categories.length > 1),
      { ...textColumn("Change", "change"), words: (row) => `${row.change} ${CAUSES[row.cause]}`,
        show: (row) => [row.change, row.change === "moved" ? small(`by ${CAUSES[row.cause]}`) : null] },
      numberColumn("Ratings before", "ratings_before", whole, "wide"),
      numberColumn("Ratings now", "ratings_after", whole, "wide"),
      numberColumn("Score before", "score_before", decimal),
      numberColumn("Score now", "score_after", decimal),
      numberColumn("Move", "move", signed),
    ],
    rejects: [
      textColumn("Reason", "reason"),
      { title: "For example", style: "text name", value: values,
        show: (row) => [values(row), row.source && small(`such as in ${row.source}`)] },
      numberColumn("Records", "records", whole),
    ],
    inputs: [textColumn("Name", "name", "name"), textColumn("Read as", "format"), numberColumn("Records", "records", whole)],
  };
}

// Charts. Each is drawn when it first has a width, and again whenever that width changes.

const charts = new WeakMap();
const resizes = new ResizeObserver((entries) => entries.forEach(({ target }) => requestAnimationFrame(() => redraw(target))));
let drawing = Promise.resolve();

function setChart(host, name, rows) {
  charts.set(host, { ...charts.get(host), name, rows, width: 0 });
  host.classList.toggle("empty", !rows.length);
  host.ariaBusy = true;
  resizes.observe(host);
  redraw(host);
  return host;
}

// One chart at a time, so that the page stays alive.
function redraw(host) {
  const next = async () => {
    const chart = charts.get(host), width = host.clientWidth;
    if (!width || width === chart.width) return;
    chart.width = width;
    chart.drawn?.finalize();
    host.replaceChildren();
    if (chart.rows.length) {
      // Vega would warn of each empty layer, such as the incidents of an item that has none.
      const options = { mode: "vega-lite", renderer: "svg", actions: false, logLevel: 1 };
      chart.drawn = await vegaEmbed(host.appendChild(element("div")), sized(chart, width), options);
    }
    host.ariaBusy = charts.get(host) !== chart;
    await new Promise((resume) => setTimeout(resume));
  };
  drawing = drawing.then(next).catch(reportError);
}

function sized({ name, rows }, width) {
  const padding = { top: 4, bottom: 4, left: 2, right: 8 };
  const spec = structuredClone({ ...data.specs[name], data: { values: rows }, config: data.config, padding });
  if (spec.facet) {
    spec.spec.width = Math.floor((width - 76) / 2);
    spec.spec.height = Math.min(spec.spec.width * 1.2, 190);
  } else if (spec.vconcat) {
    spec.vconcat.forEach((part) => (part.width = width - 70));
  } else {
    Object.assign(spec, { width, autosize: { type: "fit-x", contains: "padding" } });
  }
  return spec;
}

const timelineChart = (history, incidents) =>
  setChart(element("div", { className: "chart timeline" }), "timeline", [{ ...history, windows: incidents.map((row) => row.days) }]);

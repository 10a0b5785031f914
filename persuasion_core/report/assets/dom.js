// Making elements and writing numbers. Strings only ever become text nodes.

const byId = (id) => document.getElementById(id);
const all = (selector) => [...document.querySelectorAll(selector)];

function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter((child) => child != null && child !== false));
  return node;
}

const small = (...text) => element("small", {}, ...text);
const link = (text, onclick) => element("button", { className: "link", onclick }, text);
const badge = (kind, text) => element("span", { className: `badge ${kind}` }, text);
const whole = (number) => number?.toLocaleString("en");
const decimal = (number) => number?.toFixed(2).replace("-", "−");
const signed = (number) => (number > 0 ? "+" : "") + (decimal(number) ?? "–");
const sentence = (text) => text[0].toUpperCase() + text.slice(1);

function unpack(id) {
  const bytes = Uint8Array.from(atob(byId(id).textContent), (char) => char.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
}

function toRows(columns) {
  const names = Object.keys(columns);
  return columns[names[0]].map((_, at) => Object.fromEntries(names.map((name) => [name, columns[name][at]])));
}

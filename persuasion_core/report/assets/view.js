// The view is the part of the address after "#", so that a reload, Back and a shared link all show the same.

const view = () => new URLSearchParams(location.hash.slice(1));
const watchers = [];

// Calls `update` with the values of these keys, at first and whenever one of them changes.
function watch(keys, update) {
  let seen;
  watchers.push(() => {
    const values = keys.map((key) => view().get(key));
    if (seen !== (seen = JSON.stringify(values))) update(...values);
  });
}

const refresh = () => watchers.forEach((watcher) => watcher());

// A null value removes its key. With `inPlace`, Back does not stop at the present view.
function go(changes, inPlace = false) {
  const next = view();
  for (const [key, value] of Object.entries(changes)) value == null ? next.delete(key) : next.set(key, value);
  keepPlace();
  history[inPlace ? "replaceState" : "pushState"](history.state, "", `#${next}`);
  refresh();
}

const keepPlace = () => history.replaceState({ scrollY }, "");

function returnToPlace() {
  if (history.state) scrollTo(0, history.state.scrollY);
  else all("section").find((section) => section.id === view().get("at"))?.scrollIntoView();
}

// Moves the keyboard's focus along with the eye.
function moveTo(section, changes = {}) {
  go({ ...changes, at: section });
  byId(section).scrollIntoView();
  byId(section).querySelector("h2").focus({ preventScroll: true });
}

function startViewing() {
  let resting;
  history.scrollRestoration = "manual";
  refresh();
  returnToPlace();
  addEventListener("popstate", () => (refresh(), returnToPlace()));
  addEventListener("scroll", () => (clearTimeout(resting), (resting = setTimeout(keepPlace, 100))));
}

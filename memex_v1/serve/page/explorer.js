// The address says what is shown, so that links, Back and Reload all work.

const WAYS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

let current;

/** Loads the data that `show` draws from now on. */
function explore(data, address) {
  load(data, address);
  [current, index] = [project, null];
}

function startExplorer() {
  const whileShown = (act) => (event) => byId("map").offsetParent && act(event);
  startSearch();
  addEventListener("keydown", whileShown(onKey));
  addEventListener("resize", whileShown(redraw));
}

function show() {
  const last = current;
  current = thingAt(location.hash);
  document.title = `${current.name} · memex`;
  const link = (thing) =>
    el("a", { href: addressOf(thing), "aria-current": thing === current && "page" }, thing.name);
  byId("trail").replaceChildren(...lineage(current).map(link));
  drawPanel(current);
  redraw();
  // On the way up, the keyboard goes on from where it was.
  const links = [...byId("map").querySelectorAll("a.node")];
  links.find((node) => node.getAttribute("href") === addressOf(last))?.focus();
}

function redraw() {
  byId("map").classList.remove("lit");
  drawMap(current.type === "fact" ? current.parent : current);
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "/") {
    byId("search").focus();
    byId("search").select();
  } else if (event.key === "Escape" && current.parent) {
    location.hash = addressOf(current.parent);
  } else if (event.key in WAYS && !byId("panel").contains(document.activeElement)) {
    moveFocus(WAYS[event.key]);
  } else {
    return;
  }
  event.preventDefault();
}

// The address is #project/view, so that links, Back and Reload all work. The graph's goes on.

const VIEWS = new Map([
  ["activity", ["Activity", activityView]],
  ["confidence", ["Confidence", confidenceView]],
  ["conflicts", ["Conflicts", conflictsView]],
  ["review", ["Review queue", reviewView]],
  ["graph", ["Graph", graphlessView]],
]);

let visits = 0; // an answer that comes after a later visit has begun is dropped
let onScreen = ""; // the address of the view that is drawn
let retry;

function addressFor(...steps) {
  return `#${steps.map(encodeURIComponent).join("/")}`;
}

function whereTo() {
  try {
    const [id, view] = location.hash.slice(1).split("/", 2).map(decodeURIComponent);
    return { id, view: VIEWS.has(view) || view === "keys" ? view : "activity" };
  } catch {
    return { id: "", view: "activity" }; // an address that was typed or cut short
  }
}

async function visit() {
  const [own, { id, view }] = [++visits, whereTo()];
  const address = addressFor(id, view);
  clearTimeout(retry);
  if (!sessionStorage.getItem(KEY)) return draw("", signInView());
  if (address !== onScreen) draw("", el("p.cut", { role: "status" }, "Loading…"));
  try {
    const holder = me ?? (await fetchJson("team/v1/me"));
    if (own !== visits) return;
    me = holder;
    const finish = await prepare(id, view);
    if (own === visits) finish(address);
  } catch (error) {
    if (!(error instanceof RequestError)) throw error;
    if (own === visits) await recover(error);
  }
}

/** Fetches a view's data, and returns the function that draws it. */
async function prepare(id, view) {
  if (view === "keys") {
    const answer = await fetchJson("team/v1/keys");
    return (address) => draw(address, keysView(answer));
  }
  const answer = await fetchJson(id ? `page/${view}` : "page/projects", { project: id });
  if (!id) return (address) => draw(address, projectsView(answer, view));
  if (answer.files?.length) return (address) => drawGraph(address, answer);
  return (address) => draw(address, VIEWS.get(view)[1](answer, id));
}

async function recover(error) {
  if (error.status === 401) {
    await signOut();
    return showNotice("trouble", error.message);
  }
  if (error.isTransient) retry = setTimeout(visit, error.wait * 1000);
  const next = error.isTransient
    ? `The page tries again in ${counted(error.wait, "second")}.`
    : el("a", { href: "#" }, "Pick a project");
  const said = el("div.empty", { role: "alert" }, el("b", error.message), el("p", next));
  draw("", [titled("That cannot be shown"), said]);
}

/** When a view is drawn anew, the keyboard goes on from the card that has taken the same place. */
function draw(address, content) {
  const view = byId("view");
  const cards = () => [...view.querySelectorAll(".card")];
  const at = cards().findIndex((each) => each.contains(document.activeElement));
  const isNew = address !== onScreen;
  onScreen = address;
  drawHeader();
  for (const id of ["trail", "map", "panel", "results"]) byId(id).replaceChildren();
  [byId("graph").hidden, view.hidden] = [true, false];
  const drawn = el("div", content);
  if (!isNew) keepForms(view, drawn);
  view.replaceChildren(drawn);
  if (isNew) view.scrollTo(0, 0);
  const next = cards()[Math.min(at, cards().length - 1)] ?? view.querySelector("input[type]") ?? view;
  next.focus({ preventScroll: true });
}

/** Carries open forms over to a redrawn view, so that an action on another card loses no edit. */
function keepForms(view, drawn) {
  for (const open of view.querySelectorAll(".card > form:not([aria-busy])")) {
    const twin = [...drawn.querySelectorAll(".card")].find((each) => each.ariaLabel === open.parentNode.ariaLabel);
    twin?.querySelector(".buttons")?.replaceWith(open);
  }
}

function drawGraph(address, data) {
  draw(address, []);
  [byId("graph").hidden, byId("view").hidden] = [false, true];
  explore(data, `${address}/`);
  show();
}

function drawHeader() {
  const { id, view } = whereTo();
  const isIn = Boolean(sessionStorage.getItem(KEY));
  const names = [...(id ? VIEWS : []), ...(me?.role === "admin" ? [["keys", ["Keys"]]] : [])];
  const tab = ([name, [title]]) => el("a", { href: addressFor(id, name), "aria-current": name === view && "page" }, title);
  byId("tabs").replaceChildren(...(isIn ? names.map(tab) : []));
  const name = id ? [el("span", id.slice(0, -shortName(id).length)), shortName(id)] : ["All projects"];
  byId("project").replaceChildren(...(isIn ? name : ["memex"]));
  byId("project").href = addressFor("", VIEWS.has(view) ? view : "activity");
  byId("project").classList.toggle("picked", isIn && Boolean(id));
  byId("who").textContent = me ? `${me.name}, ${me.role}` : "";
  byId("leave").hidden = !isIn;
  document.title = [isIn && id, "memex"].filter(Boolean).join(" · ");
}

function onAddress() {
  const { id, view } = whereTo();
  const isWithinGraph = !byId("graph").hidden && addressFor(id, view) === onScreen;
  showNotice();
  return isWithinGraph ? show() : visit();
}

startExplorer();
byId("theme").addEventListener("click", switchTheme);
byId("leave").addEventListener("click", signOut);
addEventListener("hashchange", onAddress);
visit();

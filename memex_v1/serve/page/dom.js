// Elements. Text only ever becomes a text node, and the page's policy refuses markup from strings.

const PAGE = 12; // rows that a list starts with

const byId = (id) => document.getElementById(id);

/** Makes an element, as in `el("a.row", {href}, "text", child)`. Falsy children are left out. */
function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const isDrawn = ["svg", "path"].includes(tag);
  const namespace = `http://www.w3.org/${isDrawn ? "2000/svg" : "1999/xhtml"}`;
  const node = document.createElementNS(namespace, tag);
  node.classList.add(...classes);
  for (const child of children.flat().filter(Boolean)) {
    if (child.constructor !== Object) node.append(child);
    else for (const [name, value] of Object.entries(child)) node.setAttribute(name, value);
  }
  return node;
}

function styled(node, properties) {
  for (const [name, value] of Object.entries(properties)) node.style.setProperty(name, value);
  return node;
}

function counted(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

function dated(seconds) {
  return new Date(seconds * 1000).toLocaleString("en", { dateStyle: "medium", timeStyle: "short" });
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  dataset.theme = (dataset.theme ?? system) === "dark" ? "light" : "dark";
}

/** A thing's label. It includes the folder where many files have that name. */
function labelOf(thing) {
  if (thing.type === "fact") return thing.text.split("\n")[0];
  const isCommon = thing.type === "file" && /^(__init__|index|mod|main|base|tests?)\./.test(thing.name);
  return isCommon ? thing.path.split("/").slice(-2).join("/") : thing.name;
}

function noteOf(thing) {
  if (thing.type === "symbol") return `${thing.file.path}:${thing.line}`;
  return thing.path ?? thing.where ?? thing.kind ?? "";
}

function tinted(node, thing) {
  return styled(node, { "--hue": lineage(thing).findLast((each) => "hue" in each).hue });
}

function badge(thing) {
  const count = thing.facts?.length;
  return count && el("span.badge", { title: counted(count, "fact") }, String(count));
}

function row(thing, note = noteOf(thing)) {
  const attributes = { href: addressOf(thing), title: `${labelOf(thing)}\n${noteOf(thing)}` };
  const label = el("span.label", labelOf(thing));
  return tinted(el(`a.row.${thing.type}`, attributes, label, badge(thing), el("small", note)), thing);
}

/** A heading and a list that is made as it is asked for; nothing if it is empty. */
function section(title, things, show = (thing) => row(thing), first = PAGE) {
  if (!things.length) return null;
  const list = el("div", things.slice(0, first).map(show));
  const more = el("button.more", { type: "button" });
  const offer = () => {
    const left = things.length - list.childElementCount;
    more.textContent = `Show more (${left.toLocaleString("en")} left)`;
    more.hidden = !left;
  };
  more.addEventListener("click", () => {
    const next = things.slice(list.childElementCount, list.childElementCount + 100).map(show);
    list.append(...next);
    (next[0].querySelector("a") ?? next[0]).focus();
    offer();
  });
  offer();
  return el("section", el("h2", title, el("small", things.length.toLocaleString("en"))), list, more);
}

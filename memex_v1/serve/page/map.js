// The map shows one level at a time, so it is as readable for 5,000 files as for 50: the parts or
// files of a cluster as a field, and a file or a symbol between what uses it and what it uses.

const CELL = { width: 136, height: 104 }; // the least room for a disc and its label
const CARD = 46; // the height of a neighbour
const STRONGEST = 2; // ties of each thing that are drawn while none is pointed at
const MOST = 90; // things in a field; the panel lists all

function drawMap(thing) {
  const map = byId("map");
  map.replaceChildren();
  const draw = thing.parts ? drawField : drawFan;
  byId("legend").textContent = draw(map, thing, map.clientWidth, map.clientHeight);
  map.scrollTo(0, 0);
}

function drawField(map, cluster, width, height) {
  const all = cluster.parts.length ? cluster.parts : byImportance(codeFiles(cluster));
  if (!all.length) return "There are no source files.";
  const things = all.slice(0, MOST);
  const ties = tiesAmong(things);
  const grid = gridFor(things.length, width, height);
  const spots = arrange(things.length, ties, grid.cells);
  const sizes = things.map((thing) => (thing.parts ? codeFiles(thing).length : dependants(thing) + 1));
  const [largest, widest] = [Math.max(...sizes), Math.min(grid.height - 62, 104)];
  const discs = sizes.map((size) => 14 + (widest - 14) * Math.sqrt(size / largest));
  const nodes = things.map((thing, at) => fieldNode(thing, spots[at], discs[at], grid));
  const heaviest = Math.max(12, ...ties.map((tie) => tie.weight));
  for (const tie of ties) {
    const path = arrow(spots[tie.from], spots[tie.to], discs[tie.from] / 2, discs[tie.to] / 2);
    tie.path = styled(path, { "stroke-width": 1 + 3.5 * Math.sqrt(tie.weight / heaviest) });
  }
  nodes.forEach((node, at) => {
    const own = ties.filter((tie) => tie.from === at || tie.to === at);
    for (const tie of own.slice(0, STRONGEST)) tie.path.classList.add("strong");
    spotlight(node, own.map((tie) => [tie.path, nodes[tie.from + tie.to - at], tie.from === at]));
  });
  const lines = el("svg", { width, height: grid.total, "aria-hidden": true }, ties.map((tie) => tie.path));
  map.append(lines, ...nodes);
  const cut = all.length > MOST ? `The first ${MOST} of ${all.length.toLocaleString("en")}. ` : "";
  const size = cluster.parts.length ? "files" : "dependants";
  return `${cut}Size: ${size}. Yellow: facts. Arrows: the main uses; point at a shape for the rest.`;
}

/** Lists the ties between things by index, heaviest first. A weight counts pairs of files. */
function tiesAmong(things) {
  const owners = new Map(things.flatMap((thing, at) => codeFiles(thing).map((file) => [file, at])));
  const weights = new Map();
  for (const [file, from] of owners) {
    for (const other of file.uses.keys()) {
      const to = owners.get(other) ?? from;
      if (to !== from) add(weights, from * MOST + to);
    }
  }
  return ranked(weights).map(([key, weight]) => ({ from: Math.floor(key / MOST), to: key % MOST, weight }));
}

/** Lays out staggered cells, middle ones first. One for each thing, so labels never overlap. */
function gridFor(count, width, height) {
  const fitting = Math.max(Math.floor(width / CELL.width - 0.5), 1);
  const columns = Math.min(Math.ceil(Math.sqrt((count * 1.1 * width) / Math.max(height, 1) / 1.3)), fitting);
  const rows = Math.ceil(count / columns);
  const cell = {
    width: Math.min(width / (columns + 0.5), 260),
    height: Math.max(Math.min((height - 24) / rows, 200), CELL.height),
  };
  const total = Math.max(height, rows * cell.height + 24);
  const cells = Array.from({ length: rows * columns }, (_, at) => {
    const [line, column] = [Math.floor(at / columns), at % columns];
    const shift = rows > 1 ? (line % 2 ? 0.25 : -0.25) : 0;
    return {
      x: width / 2 + (column - (columns - 1) / 2 + shift) * cell.width,
      y: total / 2 + (line - (rows - 1) / 2) * cell.height - 16,
    };
  });
  const offCentre = ({ x, y }) => Math.hypot(x - width / 2, y - total / 2);
  return { ...cell, total, cells: cells.sort((a, b) => offCentre(a) - offCentre(b)) };
}

/** Swap cells for as long as that shortens the ties. The same data gives the same picture. */
function arrange(count, ties, cells) {
  const spots = cells.slice();
  const own = cells.map((_, at) => ties.filter((tie) => tie.from === at || tie.to === at));
  const length = ({ from, to, weight }) =>
    weight * Math.hypot(spots[from].x - spots[to].x, spots[from].y - spots[to].y);
  const cost = (at) => own[at].reduce((sum, tie) => sum + length(tie), 0);
  const swap = (a, b) => ([spots[a], spots[b]] = [spots[b], spots[a]]);
  for (let round = 0, improved = true; improved && round < 6; round++) {
    improved = false;
    for (let a = 0; a < count; a++) {
      for (let b = a + 1; b < spots.length; b++) {
        const before = cost(a) + cost(b);
        swap(a, b);
        if (cost(a) + cost(b) < before - 1) improved = true;
        else swap(a, b);
      }
    }
  }
  return spots;
}

function fieldNode(thing, { x, y }, disc, grid) {
  const note = thing.parts
    ? counted(codeFiles(thing).length, "file")
    : thing.path.split("/").slice(-3, -1).join("/");
  const node = el(
    `a.node.${thing.type}`,
    { href: addressOf(thing), title: `${thing.name}\n${noteOf(thing)}` },
    el("span.disc", badge(thing)),
    el("span.label", thing.name.split(/(?<=[^_]_)(?!_)|(?=\.)/).flatMap((word) => [word, el("wbr")])),
    el("small", note),
  );
  const box = { left: x - grid.width / 2 + 3, top: y - disc / 2, width: grid.width - 6, "--disc": disc };
  return tinted(placed(node, box), thing);
}

function placed(node, box) {
  return styled(node, Object.fromEntries(Object.entries(box).map(([side, n]) => [side, `${n}px`])));
}

/** Draws an arrow, bent to its right so that the two ways between a pair lie apart. */
function arrow(from, to, startGap, endGap) {
  const bend = { x: (from.x + to.x) / 2 - (to.y - from.y) / 7, y: (from.y + to.y) / 2 + (to.x - from.x) / 7 };
  const step = ({ x, y }, angle, far) => ({ x: x + Math.cos(angle) * far, y: y + Math.sin(angle) * far });
  const heading = (point) => Math.atan2(bend.y - point.y, bend.x - point.x);
  const tip = step(to, heading(to), endGap + 5);
  const points = [step(from, heading(from), startGap + 2), bend, tip];
  points.push(step(tip, heading(to) + 0.45, 9), step(tip, heading(to) - 0.45, 9));
  const [start, middle, end, left, right] = points.map(({ x, y }) => `${x.toFixed(1)} ${y.toFixed(1)}`);
  return el("path", { d: `M${start}Q${middle} ${end}M${left}L${end}L${right}` });
}

/** While a node is pointed at or has the focus, its ties and their other ends stand out. */
function spotlight(node, ties) {
  const set = (isOn) => () => {
    for (const lit of node.parentNode?.querySelectorAll(".near, .out, .in") ?? []) {
      lit.classList.remove("near", "out", "in");
    }
    byId("map").classList.toggle("lit", isOn);
    if (!isOn) return;
    node.classList.add("near");
    for (const [path, other, isOut] of ties) {
      path.classList.add(isOut ? "out" : "in");
      other.classList.add("near");
    }
  };
  node.addEventListener("pointerenter", set(true));
  node.addEventListener("pointerleave", set(false));
  node.addEventListener("focus", () => node.matches(":focus-visible") && set(true)());
  node.addEventListener("blur", set(false));
}

function drawFan(map, thing, width, height) {
  const isFile = thing.type === "file";
  const sides = isFile
    ? [thing.users, thing.uses].map((counts) => ranked(counts).map(([file]) => file))
    : ["incoming", "outgoing"].map((way) => linked(thing, way, [CALLS, INHERITS]));
  const column = Math.min(width * (width < 600 ? 0.3 : 0.28), 320);
  const hub = { left: (width - column * 0.9) / 2, top: height / 2, width: column * 0.9 };
  const room = Math.max(Math.floor((height - 84) / CARD), 1);
  const lines = el("svg", { width, height, "aria-hidden": true });
  map.append(lines, tinted(placed(hubNode(thing, Math.min(room - 3, 8)), hub), thing));
  sides.forEach((all, isOut) => {
    const shown = all.slice(0, room);
    const left = isOut ? width - column - 16 : 16;
    const top = (height - shown.length * CARD) / 2;
    const count = shown.length < all.length ? `${shown.length} of ${all.length}` : all.length || "none found";
    const title = el("h2", isOut ? "Uses" : "Used by", el("small", String(count)));
    map.append(placed(title, { left, top: top - 28, width: column }));
    shown.forEach((other, at) => {
      const y = top + at * CARD;
      map.append(placed(row(other), { left, top: y, width: column, height: CARD - 4 }));
      const [near, far] = isOut ? [hub.left + hub.width, left] : [hub.left, left + column];
      const [middle, level] = [(near + far) / 2, y + CARD / 2 - 2];
      const d = `M${near} ${hub.top}C${middle} ${hub.top} ${middle} ${level} ${far} ${level}`;
      lines.append(el(`path.${isOut ? "out" : "in"}`, { d }));
    });
  });
  return "Imports, calls and inheritance that can be resolved without running the code.";
}

/** Draws the central node, with its most used symbols. */
function hubNode(thing, room) {
  const inner = thing.type === "file" ? outermost(thing) : membersOf(thing);
  const uses = new Map();
  for (const { name, incoming } of thing.file.symbols) {
    add(uses, thing.kind ? name : name.split(".")[0], incoming.length);
  }
  const usesOf = (symbol) => uses.get(symbol.name) ?? 0;
  const best = inner.toSorted((a, b) => usesOf(b) - usesOf(a)).slice(0, Math.max(room, 0));
  const size = inner.length ? `, ${counted(inner.length, thing.kind ? "member" : "symbol")}` : "";
  const title = el("p", el("b", thing.name), el("small", (thing.kind ?? "file") + size), badge(thing));
  return el("div.hub", title, best.map((symbol) => row(symbol, symbol.kind)));
}

/** Moves the focus to the map's nearest link in a direction. */
function moveFocus([dx, dy]) {
  const links = [...byId("map").querySelectorAll("a")];
  if (!links.includes(document.activeElement)) return links[0]?.focus();
  const centre = (node) => {
    const box = (node.querySelector(".disc") ?? node).getBoundingClientRect();
    return [box.x + box.width / 2, box.y + box.height / 2];
  };
  const [x, y] = centre(document.activeElement);
  const ahead = links.flatMap((link) => {
    const [u, v] = centre(link);
    const [along, across] = [(u - x) * dx + (v - y) * dy, Math.abs((u - x) * dy + (v - y) * dx)];
    return along > 1 ? [[along + 2.5 * across, link]] : [];
  });
  return ahead.sort(([a], [b]) => a - b)[0]?.[1].focus();
}

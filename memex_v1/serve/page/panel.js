// All that is known of the thing on the map, as lists.

const BASE_CONFIDENCE = 0.6; // a fact's highest

function drawPanel(thing) {
  const parts = { project: ofProject, cluster: ofCluster, file: ofFile, symbol: ofSymbol, fact: ofFact };
  byId("panel").replaceChildren(tinted(el("div", parts[thing.type](thing)), thing));
  byId("panel").scrollTo(0, 0);
}

function heading(kind, name, ...lines) {
  return [el("p.kind", kind), el("h1", name), ...lines.filter(Boolean).map((line) => el("p.note", line))];
}

function sizeOf({ code, tests }) {
  return counted(code.length, "file") + (tests.length ? `, and ${tests.length.toLocaleString("en")} for tests` : "");
}

function ofProject() {
  const size = `${sizeOf(project)}. ${counted(symbols.length, "symbol")}.`;
  const folders = about.method === "folders" && "Clusters are folders.";
  const cut = about.factsLeftOut && `${counted(about.factsLeftOut, "older fact")} found no room.`;
  return [
    ...heading("project", project.name, size, `As of ${dated(about.time)}, ${about.vantage}.`, folders, cut),
    filesSection("Most depended on", project.code.filter(dependants), 6),
    ...factSections(project.facts, 3),
    section("Clusters", project.parts),
  ];
}

function ofCluster(cluster) {
  const tied = ([other, count]) => row(other, counted(count, "file"));
  return [
    ...heading(`cluster ${cluster.id}`, cluster.name, cluster.where, sizeOf(cluster)),
    ...factSections(cluster.facts, 2),
    section("Parts", cluster.parts),
    filesSection("Files", cluster.code, 8),
    section("Uses", neighbours(cluster, "uses"), tied, 5),
    section("Used by", neighbours(cluster, "users"), tied, 5),
    filesSection("Tests", cluster.tests, 5),
  ];
}

function filesSection(title, list, first) {
  const note = (file) => (dependants(file) ? `${counted(dependants(file), "dependant")} · ` : "") + file.path;
  return section(title, byImportance(list), (file) => row(file, note(file)), first);
}

function ofFile(file) {
  const others = (counts) => ranked(counts).map(([other]) => other);
  return [
    ...heading(file.isTest ? "test file" : "file", file.name, file.path),
    ...factSections(file.facts, 3),
    symbolsSection("Symbols", outermost(file)),
    section("Uses", others(file.uses)),
    section("Used by", others(file.users)),
    section("Imports from outside", file.packages, (name) => el("code", name), 40),
  ];
}

function symbolsSection(title, list) {
  return section(title, list, (symbol) => row(symbol, `${symbol.kind}, line ${symbol.line}`));
}

function ofSymbol(symbol) {
  const members = membersOf(symbol);
  const own = [...new Set([symbol, ...members].flatMap((each) => each.facts))];
  const around = symbol.file.facts.filter((fact) => !own.includes(fact) && isAround(fact, symbol));
  return [
    ...heading(symbol.kind, symbol.name, noteOf(symbol)),
    symbol.signature && el("pre", symbol.signature),
    ...factSections(own, 10),
    !own.length && el("p.note", "Nothing is recorded about this symbol."),
    section("About the code around it", around, (fact) => factCard(fact), 2),
    symbolsSection("Members", members),
    section("Inherits from", linked(symbol, "outgoing", [INHERITS])),
    section("Inherited by", linked(symbol, "incoming", [INHERITS])),
    section("Callers", linked(symbol, "incoming", [CALLS])),
    section("Calls", linked(symbol, "outgoing", [CALLS])),
    section("Imported by", linked(symbol, "incoming", [IMPORTS])),
  ];
}

/** Whether a fact is about the symbol's class, file or folder. */
function isAround(fact, { name, file }) {
  return fact.about.some(([path, outer]) =>
    path.endsWith("/")
      ? file.path.startsWith(path)
      : path === file.path && (!outer || name.startsWith(`${outer}.`)),
  );
}

function ofFact(fact) {
  return [...heading(fact.kind, fact.id), factCard(fact, Infinity)];
}

function factSections(list, first) {
  const ofKind = (kind) => list.filter((fact) => fact.kind === kind);
  const gravity = (fact) => ["critical", "high", "medium", "low"].indexOf(fact.severity);
  const card = (fact) => factCard(fact);
  return [
    section("Decisions", ofKind("decision"), card, first),
    section("Open problems", ofKind("problem").sort((a, b) => gravity(a) - gravity(b)), card, first),
    section("Notes", ofKind("note"), card, first),
  ];
}

function factCard(fact, anchors = 3) {
  const subject = ([path, name, index]) => {
    const text = name ? `${name} in ${path}` : path;
    return el("p.note", index === null ? text : el("a", { href: addressOf(places[index]) }, text));
  };
  const more = fact.about.length - anchors;
  return el(
    fact.kind === "problem" ? "article.problem" : "article",
    el("p.kind", `${fact.severity} ${fact.kind} `, el("a", { href: addressOf(fact) }, fact.id)),
    el("p.text", fact.text),
    fact.rationale && el("p.text", el("b", "Why: "), fact.rationale),
    fact.about.slice(0, anchors).map(subject),
    more > 0 && el("p.note", el("a", { href: addressOf(fact) }, `and ${more} more`)),
    fact.topic && el("p.note", fact.topic),
    el("p.note", fact.source),
    el(fact.changed ? "p.note.changed" : "p.note", meter(fact), fact.freshness),
  );
}

function meter({ confidence }) {
  return el("meter", { value: confidence, max: BASE_CONFIDENCE, "aria-label": "Confidence" });
}

// The data as a tree of things: the project, clusters, files and symbols. Each has a `type`, a
// `name`, a `parent` and its `facts`. The scripts are joined in one module, in which this is first.

const [IMPORTS, CALLS, INHERITS] = [0, 1, 2];

let about; // the data as it came
let home; // the project's address, with which every other starts
let project, clusters, files, symbols, facts;
let places; // what the data's indexes refer to

function load(data, address) {
  [about, home, clusters] = [data, address, []];
  project = { type: "project", name: data.title, parent: null, facts: [], hue: 220 };
  files = data.files.map(fileOf);
  symbols = files.flatMap((file) => file.symbols);
  places = files.concat(symbols);
  adopt(project, data.clusters, []);
  for (const row of data.files) connect(row[3]);
  facts = data.facts.map((fact) => {
    const parent = fact.about.map(([, , index]) => places[index]).find(Boolean) ?? project;
    return { ...fact, type: "fact", name: fact.id, parent };
  });
  facts.forEach(attach);
}

function fileOf([path, isTest, rows, , packages]) {
  const file = {
    type: "file", name: path.slice(path.lastIndexOf("/") + 1), path, isTest, packages,
    facts: [], uses: new Map(), users: new Map(), incoming: [], outgoing: [],
  };
  file.file = file;
  file.symbols = rows.map(([name, kind, line, signature]) => ({
    type: "symbol", name, kind, line, signature, file, parent: file,
    facts: [], incoming: [], outgoing: [],
  }));
  return file;
}

function adopt(parent, parts, own) {
  parent.parts = parts.map((part, at) => {
    const hue = parent === project ? (215 + at * 137.5) % 360 : parent.hue;
    const { id, name, where } = part;
    const cluster = { type: "cluster", id, name, where, hue, parent, facts: [] };
    clusters.push(cluster);
    return adopt(cluster, part.parts, part.files);
  });
  for (const at of own) Object.assign(files[at], { parent, hue: parent.hue });
  parent.files = own.map((at) => files[at]).concat(parent.parts.flatMap((part) => part.files));
  parent.tests = parent.files.filter((file) => file.isTest);
  parent.code = parent.files.filter((file) => !file.isTest);
  return parent;
}

function connect(rows) {
  for (let at = 0; at < rows.length; at += 3) {
    const edge = { relation: rows[at], source: places[rows[at + 1]], target: places[rows[at + 2]] };
    const [from, to] = [edge.source.file, edge.target.file];
    edge.source.outgoing.push(edge);
    edge.target.incoming.push(edge);
    if (from !== to) {
      add(from.uses, to);
      add(to.users, from);
    }
  }
}

/** Attaches a fact to what it is anchored to, and to all that encloses that. */
function attach(fact) {
  const holders = new Set([project]);
  for (const [path, , index] of fact.about) {
    const inFolder = () => files.filter((file) => file.path.startsWith(path));
    const anchored = index !== null ? [places[index]] : path.endsWith("/") ? inFolder() : [];
    for (const thing of anchored) lineage(thing).forEach((holder) => holders.add(holder));
  }
  for (const holder of holders) holder.facts.push(fact);
}

function add(counts, key, amount = 1) {
  counts.set(key, (counts.get(key) ?? 0) + amount);
}

/** Lists a thing's ancestors, from the project down to the thing itself. */
function lineage(thing) {
  return thing ? [...lineage(thing.parent), thing] : [];
}

/** Pairs of a thing and its count: the highest first, but tests last. */
function ranked(counts) {
  const isTest = (thing) => thing.file?.isTest ?? 0;
  return [...counts].sort(([a, m], [b, n]) => isTest(a) - isTest(b) || n - m);
}

/** A cluster's files, without its tests unless that is all it has. */
function codeFiles(thing) {
  if (thing.type === "file") return [thing];
  return thing.code.length ? thing.code : thing.tests;
}

function dependants(file) {
  return (file.dependants ??= [...file.users.keys()].filter((user) => !user.isTest).length);
}

function byImportance(list) {
  return list.toSorted((a, b) => dependants(b) - dependants(a) || b.symbols.length - a.symbols.length);
}

function outermost(file) {
  const names = new Set(file.symbols.map((symbol) => symbol.name));
  return file.symbols.filter(({ name }) => !names.has(name.slice(0, Math.max(name.lastIndexOf("."), 0))));
}

/** The symbols that a class holds, at any depth. */
function membersOf(symbol) {
  return symbol.file.symbols.filter((other) => other.name.startsWith(`${symbol.name}.`));
}

/** What is at the other end of a symbol's edges, or of its members'. */
function linked(symbol, direction, relations) {
  const own = new Set([symbol, ...membersOf(symbol)]);
  const counts = new Map();
  for (const edge of [...own].flatMap((each) => each[direction])) {
    const other = direction === "incoming" ? edge.source : edge.target;
    if (relations.includes(edge.relation) && !own.has(other)) add(counts, other);
  }
  return ranked(counts).map(([other]) => other);
}

/** The clusters outside one that its code is tied to, each at the level where the two part. */
function neighbours(cluster, direction) {
  const own = lineage(cluster);
  const counts = new Map();
  const others = new Set(codeFiles(cluster).flatMap((file) => [...file[direction].keys()]));
  for (const other of others) {
    const theirs = lineage(other.parent);
    if (!other.isTest && !theirs.includes(cluster)) add(counts, theirs.find((c) => !own.includes(c)));
  }
  return ranked(counts);
}

function addressOf(thing) {
  const steps = {
    project: () => [],
    cluster: () => ["cluster", thing.id],
    file: () => ["file", thing.path],
    symbol: () => ["file", thing.file.path, thing.name],
    fact: () => ["fact", thing.id],
  }[thing.type]();
  return home + steps.map(encodeURIComponent).join("/");
}

function thingAt(address) {
  let type, key, name;
  try {
    [type, key, name] = address.slice(home.length).split("/").map(decodeURIComponent);
  } catch {
    return project; // an address that was typed or cut short
  }
  const among = new Map([["cluster", clusters], ["file", files], ["fact", facts]]).get(type);
  const thing = among?.find((each) => (each.id ?? each.path) === key);
  return thing?.symbols?.find((symbol) => symbol.name === name) ?? thing ?? project;
}

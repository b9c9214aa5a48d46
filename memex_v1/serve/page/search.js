// Search as you type. Every word must be in a thing's name or path, or in a fact's text.

const RESULTS = 40;

let index = null; // made at the first key, so that the page opens sooner

function find(query) {
  index ??= [clusters, files, symbols, facts].flat().map(entryOf);
  const words = query.toLowerCase().split(/[\s:()]+/).filter(Boolean);
  const hits = index.filter(({ name, rest }) => words.every((w) => name.includes(w) || rest.includes(w)));
  for (const hit of hits) hit.score = scoreOf(hit, words);
  return hits.sort((a, b) => b.score - a.score).map((hit) => hit.thing);
}

function entryOf(thing) {
  const name = thing.type === "fact" ? `${thing.text} ${thing.rationale}` : thing.name;
  const rest = thing.file ? (thing.file.lowered ??= thing.file.path.toLowerCase()) : thing.id;
  const uses = thing.type === "cluster" ? 50 : (thing.users?.size ?? thing.incoming?.length ?? 0);
  const worth = Math.log1p(uses) - (thing.file?.isTest ? 12 : 0) - Math.min(name.length, 60) / 30;
  return { thing, name: name.toLowerCase(), rest, worth };
}

/** Scores a match: a whole name, then its start, then any part; among equals, the most used. */
function scoreOf({ thing, name, rest, worth }, words) {
  const dot = name.lastIndexOf(".");
  const leaf = thing.type === "file" ? name.slice(0, dot) : name.slice(dot + 1);
  const fit = (word) => {
    if (word === name || word === leaf || (word === rest && thing.type !== "symbol")) return 20;
    return leaf.startsWith(word) ? 12 : name.includes(word) ? 8 : thing.type === "file" ? 4 : -4;
  };
  return words.reduce((sum, word) => sum + fit(word), worth);
}

function startSearch() {
  const [input, results] = [byId("search"), byId("results")];
  let [options, chosen] = [[], 0];
  const setOpen = (isOpen) => {
    results.hidden = !isOpen;
    input.setAttribute("aria-expanded", isOpen);
  };
  const choose = (at) => {
    chosen = (at + options.length) % options.length;
    options.forEach((option, each) => option.setAttribute("aria-selected", each === chosen));
    input.setAttribute("aria-activedescendant", options[chosen]?.id ?? "");
    options[chosen]?.scrollIntoView({ block: "nearest" });
  };
  const update = () => {
    const query = input.value.trim();
    const found = query ? find(query) : [];
    options = found.slice(0, RESULTS).map((thing, at) => {
      const note = thing.type === "fact" ? thing.kind : `${thing.kind ?? thing.type} · ${noteOf(thing)}`;
      return Object.assign(row(thing, note), { id: `result-${at}`, role: "option", tabIndex: -1 });
    });
    const total = found.length.toLocaleString("en");
    const summary = found.length > RESULTS ? `The best ${RESULTS} of ${total}` : !found.length && "No match";
    results.replaceChildren(...options, el("p.note", { role: "status" }, summary));
    setOpen(Boolean(query));
    choose(0);
  };
  input.addEventListener("input", update);
  input.addEventListener("focus", update);
  input.addEventListener("blur", () => setOpen(false));
  input.addEventListener("keydown", (event) => {
    const act = {
      ArrowDown: () => choose(chosen + 1),
      ArrowUp: () => choose(chosen - 1),
      Enter: () => options[chosen]?.click(),
      Escape: () => input.blur(),
    }[event.key];
    event.stopPropagation();
    if (act && !event.isComposing) {
      event.preventDefault();
      act();
    }
  });
  results.addEventListener("mousedown", (event) => event.preventDefault()); // or a blur would hide it
  results.addEventListener("click", () => input.blur());
}

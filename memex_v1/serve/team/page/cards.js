// A fact as a card, and what a contributor can do with it.

const DOUBTS = {
  conflict: ["may conflict", "grave"],
  gone: ["code gone", "grave"],
  changed: ["code changed", "warning"],
  unvalidated: ["not validated", "plain"],
  stale: ["validated long ago", "warning"],
  mined: ["mined", "plain"],
};

function card(fact, id, ...more) {
  const subject = ([path, name]) =>
    el("a", { href: addressFor(id, "graph", "file", path, name) }, name ? `${name} in ${path}` : path);
  const about = fact.about.map((place) => (place[0].endsWith("/") ? place[0] : subject(place)));
  const trust = `confidence ${fact.confidence.toFixed(2)}${fact.isStale ? ", stale" : ""}`;
  const rest = [fact.aboutLeftOut && `and ${fact.aboutLeftOut} more`, fact.topic].filter(Boolean);
  return el(
    "article.card",
    { "aria-label": `${fact.kind} ${fact.id}`, tabindex: -1 },
    el("p.head", el("b", fact.author), el("span.kind", `${fact.kind} ${fact.id}`), fact.doubts.map(doubtTag)),
    el("p.text.claim", fact.text),
    fact.rationale && remark("Why", fact.rationale),
    fact.evidence.map(([author, text]) => remark(`${author} adds`, text)),
    el("p.note.about", [...about, ...rest].map((each) => el("span", each))),
    el("p.note", fact.source),
    el(fact.isStale ? "p.note.changed" : "p.note", meter(fact), `${trust}, last confirmed ${fact.confirmed}`),
    ...more,
  );
}

function doubtTag(doubt) {
  const [words, kind] = DOUBTS[doubt];
  return el(`span.tag.${kind}`, words);
}

function remark(label, text) {
  return el("p.text", el("b", `${label}: `), text);
}

/** Shows what a fact conflicts with, and what it replaced. */
function relationsOf(fact) {
  const lines = fact.rivals.map(({ author, text }) => remark(`May conflict with ${author}`, text));
  if (fact.replaced) lines.push(remark("It replaced", fact.replaced));
  return lines.length && el("div.aside", lines);
}

/** Makes the handler of an action, which is about the first of the facts. */
function action(name, id, facts) {
  const stamps = Object.fromEntries(facts.map((fact) => [fact.id, fact.stamp]));
  return (words = {}) =>
    perform(`page/${name}`, { project: id, body: { stamps, ...words } }, ({ done }) => [done], Object.values(words));
}

function reviewControls(fact, id) {
  return controls((opener) => [
    button("Validate", action("validate", id, [fact]), "button.main"),
    opener("Edit", "Save and validate", action("edit", id, [fact]), [
      field("Decision", el("textarea", { name: "text", rows: 3, required: "" }), fact.text),
      field("Why", el("textarea", { name: "rationale", rows: 2 }), fact.rationale),
    ]),
    opener("Retire", "Retire it", action("retire", id, [fact]), [
      field("Why it no longer holds", el("input", { name: "reason", required: "", autocomplete: "off" })),
    ]),
  ]);
}

function keepControls(fact, id, group) {
  const rivals = group.filter((other) => fact.rivals.some((rival) => rival.id === other.id));
  const ended = rivals.map((rival) => `${rival.id} by ${rival.author}`).join(", ");
  const warning = el("p", `This ends ${ended}, for everyone.`);
  return controls((opener) => [opener("Keep this one", "Keep it", action("keep", id, [fact, ...rivals]), [warning])]);
}

// Each view is a function of its route's answer and the project's id, and gives elements.

function projectsView({ projects }, view) {
  if (!projects.length) {
    const advice = ["In a checkout, with a contributor's key, run ", joinCommand(), " Then refresh."];
    return [titled("Projects"), empty("This key sees no project yet.", ...advice)];
  }
  const filter = el("input", {
    type: "search", "aria-label": "Find a project", placeholder: "Find a project", autocomplete: "off",
  });
  const list = el("div.projects");
  const link = (id) =>
    el("a.row", { href: addressFor(id, view), title: id }, el("span.label", shortName(id)), el("small", id));
  const update = () => {
    const words = filter.value.toLowerCase().split(/\s+/);
    const found = projects.filter((id) => words.every((word) => id.toLowerCase().includes(word)));
    list.replaceChildren(section("Found", found, link, 30) ?? el("p.note", { role: "status" }, "No match"));
  };
  filter.addEventListener("input", update);
  filter.addEventListener("keydown", ({ key }) => key === "Enter" && list.querySelector("a")?.click());
  update();
  return [titled("Projects", `This key sees ${counted(projects.length, "project")}.`), filter, list];
}

function shortName(id) {
  return id.slice(id.lastIndexOf("/") + 1) || id;
}

function activityView({ shown, isCut }) {
  const days = Map.groupBy(shown, ({ time }) => new Date(time * 1000).toLocaleDateString("en", { dateStyle: "full" }));
  const advice = ["What teammates and their agents record shows here, once they have run ", joinCommand()];
  return [
    titled("Activity", "What people and their agents did, the latest first."),
    !shown.length && empty("Nobody has recorded anything yet.", ...advice),
    ...[...days].map(([day, deeds]) => el("section", el("h2", day), el("ol.deeds", deeds.map(eventRow)))),
    isCut && el("p.cut", `These are the latest ${shown.length}. Older activity is not shown.`),
  ];
}

function eventRow({ author, verb, detail, time, ago, id, kind, text, hasEnded }) {
  return el(
    "li",
    el("p.head", el("span", el("b", author), ` ${verb} a ${kind}`), el("small", { title: dated(time) }, ago)),
    el(hasEnded ? "p.text.ended" : "p.text", text),
    el("p.note", [id, hasEnded && "no longer holds", detail].filter(Boolean).join(" · ")),
  );
}

function confidenceView({ health, ...list }, id) {
  const lead = "It fades while nobody confirms a decision or looks it up, and more slowly once that is validated.";
  const figures = [
    [health.live, "live decisions"],
    [health.validated, "validated"],
    [health.stale, "stale"],
    [health.code_changed, "whose code changed"],
    [health.possible_conflicts, "that may conflict"],
    [health.mined.live, "mined"],
  ];
  const figure = ([count, label]) => el("li", el("b", count.toLocaleString("en")), " ", el("small", label));
  const advice = ["Ask an agent to record one with ", el("code", "record_decision")];
  if (!list.total) return [titled("Confidence", lead), empty("This project has no live decision.", ...advice)];
  return [
    titled("Confidence", lead),
    el("ul.figures", figures.map(figure)),
    el("h2", "The weakest first, and those that were only mined last"),
    ...list.shown.map((fact) => card(fact, id, relationsOf(fact))),
    cutNote(list, "decision"),
  ];
}

function reviewView(list, id) {
  const lead = "The decisions that would do most harm if wrong come first.";
  return [
    titled("Review queue", list.total ? `${counted(list.total, "decision")} to review. ${lead}` : lead, readOnly()),
    !list.total && empty("No decision needs a review.", "One comes up when an agent records it, or its code changes."),
    ...list.shown.map((fact) => card(fact, id, relationsOf(fact), mayWrite() && reviewControls(fact, id))),
    cutNote(list, "decision", " More come up as these are settled."),
  ];
}

function conflictsView(list, id) {
  const why = "One shows here when two people replace the same decision, or two decisions seem to disagree.";
  return [
    titled("Conflicts", "Live decisions that cannot all be right. Agents are told of each side.", readOnly()),
    !list.total && empty("There are no conflicts.", why),
    ...list.shown.map((group) => conflict(group, id)),
    cutNote(list, "conflict", " More come up as these are settled."),
  ];
}

function conflict(group, id) {
  const { shown: sides, forked } = group;
  const stand = button(`${sides.length > 2 ? "All" : "Both"} stand`, action("validate", id, sides));
  return el(
    "section.conflict",
    el("h2", forked ? "One decision was replaced more than once" : "These seem to disagree"),
    forked && el("div.aside", remark("It was", forked)),
    el("div.sides", sides.map((fact) => card(fact, id, mayWrite() && keepControls(fact, id, sides)))),
    cutNote(group, "side"),
    mayWrite() && el("div.buttons", stand, el("small", "If they do not conflict. It validates each.")),
  );
}

function graphlessView() {
  const advice = ["It comes from a contributor's checkout, soon after ", joinCommand()];
  return [titled("Graph"), empty("No graph has been published for this project.", ...advice)];
}

function titled(title, ...lines) {
  const words = lines.filter(Boolean).join(" ");
  return el("div.title", el("h1", title), button("Refresh", visit), words && el("p.lead", words));
}

function readOnly() {
  return !mayWrite() && "It takes a contributor's key to settle one.";
}

function empty(state, ...advice) {
  return el("div.empty", el("b", state), el("p", ...advice));
}

function cutNote({ shown, total }, noun, more = "") {
  return total > shown.length && el("p.cut", `These are the first ${shown.length} of ${counted(total, noun)}.${more}`);
}

function joinCommand() {
  return el("code", `memex team join ${location.origin}${location.pathname.replace(/\/$/, "")}`);
}

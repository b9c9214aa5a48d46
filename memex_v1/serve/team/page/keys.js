// Keys, for an admin.

const ROLES = ["viewer", "contributor", "admin"];

function keysView({ keys }) {
  const named = keys.toSorted((a, b) => a.name.localeCompare(b.name));
  const fields = [
    field("Name", el("input", { name: "name", required: "", autocomplete: "off", spellcheck: false })),
    field("Role", el("select", { name: "role" }, ROLES.map((role) => el("option", role)))),
    field("Projects", el("input", { name: "projects", autocomplete: "off", placeholder: "All, or github.com/acme/*" })),
  ];
  return [
    titled("Keys", "A viewer reads, a contributor also writes, and an admin also manages keys."),
    el("div.box", form("Add key", addKey, fields)),
    section("In force", named.filter((key) => !key.revoked), keyRow, 50),
    section("Revoked", named.filter((key) => key.revoked), keyRow, 5),
  ];
}

function addKey({ name, role, projects }) {
  const body = { name: name.trim(), role, projects: projects.split(/[\s,]+/).filter(Boolean) };
  const said = (made) => [`The key for ${made.name}. Copy it now: it is shown only once.`, el("pre.secret", made.key)];
  return perform("team/v1/keys", { body }, said);
}

function keyRow({ name, role, projects, created, revoked }) {
  const when = (iso) => dated(Date.parse(iso) / 1000);
  const life = `made ${when(created)}${revoked ? `, revoked ${when(revoked)}` : ""}`;
  const revoke = () => perform("team/v1/keys/revoke", { body: { name } }, () => [`Revoked ${name}.`]);
  const warning = el("p", name === me.name ? "This is your own key, so you will be signed out." : "It stops working at once.");
  return el(
    "article.key",
    { "aria-label": `key ${name}` },
    el(
      "div",
      el("p.head", el("b", name), el("span.tag", role)),
      el("p.note", `${projects.join(", ") || "All projects"} · ${life}`),
    ),
    !revoked && controls((opener) => [opener("Revoke", "Revoke it", revoke, [warning])]),
  );
}

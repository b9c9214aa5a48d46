// The key, and all talk with the server. The key stays in this tab, and leaves it only in a header.

const KEY = `memex key ${location.pathname}`; // one origin may have several servers behind it
const TIMEOUT = 120; // seconds, for an answer
const RETRY = 5; // seconds, unless the server names a time

let me = null; // the key's name and role, once the server has said

class RequestError extends Error {
  constructor(message, status = 0, wait = RETRY) {
    super(message);
    Object.assign(this, { status, wait });
  }

  get isTransient() {
    return [0, 429, 502, 503, 504].includes(this.status);
  }
}

/** Calls the server. A path has no leading slash, so that a proxy may add any prefix. */
async function fetchJson(path, { project, body } = {}) {
  const base = location.origin + location.pathname.replace(/\/?$/, "/");
  const query = project ? `?${new URLSearchParams({ project })}` : "";
  const response = await fetch(base + path + query, {
    method: body ? "POST" : "GET",
    body: body && JSON.stringify(body),
    headers: { Authorization: `Bearer ${sessionStorage.getItem(KEY)}`, "Content-Type": "application/json" },
    cache: "no-store",
    redirect: "error",
    signal: AbortSignal.timeout(TIMEOUT * 1000),
  }).catch(() => null);
  const answer = await response?.json().catch(() => null);
  if (response?.ok && answer) return answer;
  if (!response || response.ok) {
    throw new RequestError(`The server does not answer.${body ? " Refresh to see whether that was done." : ""}`);
  }
  if (response.status === 401) {
    const advice = "This key has been revoked, or is not one of this server's. Ask an admin for a new one.";
    throw new RequestError(advice, 401);
  }
  const message = answer?.error ?? `The server answered with status ${response.status}.`;
  throw new RequestError(message, response.status, Number(response.headers.get("Retry-After")) || RETRY);
}

function signInView() {
  const submit = ({ key }) => {
    if (!/^[!-~]+$/.test(key.trim())) throw new RequestError("That is no key. Paste the whole of it, and no more.");
    sessionStorage.setItem(KEY, key.trim());
    showNotice();
    return visit();
  };
  const key = field("Key", el("input", { name: "key", type: "password", required: "", autocomplete: "off" }));
  return el(
    "div.gate",
    el("h1", "Sign in"),
    el("p.lead", "With the key that you were given. It is kept in this tab until you close it or sign out."),
    form("Sign in", submit, [key]),
    el("p.note", "No key yet? An admin makes one here, or on the server: ", el("code", "memex keys add NAME")),
  );
}

function signOut() {
  sessionStorage.removeItem(KEY);
  me = null;
  showNotice();
  return visit();
}

function mayWrite() {
  return me.role !== "viewer";
}

/** Do something on the server, and show how things stand. If the form goes, what was typed stays. */
async function perform(path, request, said, typed = []) {
  try {
    showNotice("done", ...said(await fetchJson(path, request)));
    await visit();
  } catch (error) {
    if (![401, 409].includes(error.status)) throw error;
    await (error.status === 401 ? signOut() : visit());
    const kept = typed.filter(Boolean).map((text) => el("pre", text));
    showNotice("trouble", error.message, kept.length && el("p", "What you had written:"), ...kept);
  }
}

/** Shows one message above the view, in place of the last. With no message, clears it. */
function showNotice(kind, message, ...more) {
  const close = button("Dismiss", () => showNotice());
  byId("notice").replaceChildren(...(message ? [el(`div.${kind}`, el("div", el("p", message), more), close)] : []));
}

function field(label, control, value = control.value) {
  return el("label", el("span", label), Object.assign(control, { value }));
}

function button(label, act, selector = "button") {
  const node = el(selector, { type: "button" }, label);
  // By a double click's second half, the next card's button may be where this one was.
  node.addEventListener("click", ({ detail }) => detail < 2 && attempt(node.parentNode, act));
  return node;
}

/** Makes a form, whose `submit` is given the fields' values by name. */
function form(label, submit, fields, cancel) {
  const buttons = el("div.buttons", el("button.main", label), cancel && button("Cancel", cancel));
  const node = el("form", fields, buttons);
  node.addEventListener("submit", (event) => {
    event.preventDefault();
    attempt(node, () => submit(Object.fromEntries(new FormData(node))));
  });
  node.addEventListener("keydown", (event) => event.key === "Escape" && cancel?.());
  return node;
}

/** Runs an action unless one is running in that element, and shows its error there. */
async function attempt(place, act) {
  if (place.ariaBusy) return;
  place.querySelector(".error")?.remove();
  place.ariaBusy = "true";
  try {
    await act();
  } catch (error) {
    if (!(error instanceof RequestError)) throw error;
    place.append(el("p.error", { role: "alert" }, error.message));
  } finally {
    place.ariaBusy = null;
  }
}

/** A row of buttons, of which some give way to a form until that is cancelled. */
function controls(make) {
  const buttons = el("div.buttons");
  const opener = (label, title, submit, fields) => {
    const node = button(label, () => {
      const cancel = () => {
        opened.replaceWith(buttons);
        node.focus();
      };
      const opened = form(title, submit, fields, cancel);
      buttons.replaceWith(opened);
      opened.querySelector("input, textarea, button").focus();
    });
    return node;
  };
  buttons.append(...make(opener));
  return buttons;
}

// The marking page's keys, drafts and saving. Without this file the page is a plain form.
//
// A save replaces the page's contents in place, so every listener is on the document.

const STILL_OPEN_MS = 30_000;
const SAVE_TIMEOUT_MS = 30_000;
const DRAFT_LIFE_MS = 7 * 24 * 3600 * 1000;
const DRAFT_PREFIX = "marking-draft-";
const TEXT_FIELDS = ["score", "comment", "points-new", "text-new"];

let saving = false;
let leaving = false; // on purpose, so the browser need not ask

const byId = (id) => document.getElementById(id);
const field = (name) => byId("mark").elements.namedItem(name);
const items = () => [...byId("mark").querySelectorAll("[name=item]")];
const ticked = () => items().filter((item) => item.checked);

function isUnsaved() {
  return (
    "unsaved" in byId("mark").dataset ||
    TEXT_FIELDS.some((name) => field(name).value !== field(name).defaultValue) ||
    items().some((item) => item.checked !== item.defaultChecked)
  );
}

function warn(text) {
  const refusal = byId("refusal");
  refusal.textContent = text;
  refusal.hidden = false;
  refusal.scrollIntoView({ block: "nearest" });
}

// Drafts: what is typed stays in this browser, under this marker's name, until it is saved.

/** Returns whether it worked: in an LMS's frame, a browser may refuse all storage. */
function withStorage(use) {
  try {
    use(localStorage, DRAFT_PREFIX + byId("mark").dataset.draft);
    return true;
  } catch {
    return false;
  }
}

const dropDraft = () => withStorage((storage, key) => storage.removeItem(key));

function keepDraft() {
  if (!isUnsaved()) return dropDraft();
  // With `seen` and `rubric`, a draft cannot replace what a colleague decided in the meantime.
  const names = [...TEXT_FIELDS, "seen", "rubric"];
  const draft = {
    fields: Object.fromEntries(names.map((name) => [name, field(name).value])),
    items: ticked().map((item) => item.value),
    at: Date.now(),
  };
  return withStorage((storage, key) => storage.setItem(key, JSON.stringify(draft)));
}

function restoreDraft(storage, key) {
  for (const old of Object.keys(storage).filter((name) => name.startsWith(DRAFT_PREFIX))) {
    if (JSON.parse(storage[old]).at < Date.now() - DRAFT_LIFE_MS) storage.removeItem(old);
  }
  const draft = JSON.parse(storage.getItem(key));
  if (!draft || "unsaved" in byId("mark").dataset) return;
  const stamps = ["seen", "rubric"];
  for (const name of TEXT_FIELDS) field(name).value = draft.fields[name];
  for (const item of items()) item.checked = draft.items.includes(item.value);
  if (isUnsaved()) for (const name of stamps) field(name).value = draft.fields[name];
}

// The form

function showSum() {
  const { start, most } = byId("mark").dataset;
  const total = ticked().reduce((sum, item) => sum + Number(item.dataset.points), Number(start));
  const score = Number(Math.min(Math.max(total, 0), most).toFixed(6));
  let words = "";
  if (ticked().length) {
    words = `The items give ${score}.`;
    if (field("score").value) words += " Your own score counts.";
  }
  field("score").placeholder = ticked().length ? score : "";
  byId("sum").textContent = words;
}

function refresh() {
  showSum();
  byId("unsaved").hidden = !isUnsaved();
  keepDraft();
}

function begin() {
  withStorage(restoreDraft);
  refresh();
  byId("mark").focus({ preventScroll: true });
}

function continueInComment(text) {
  const comment = field("comment");
  if (/\S$/.test(comment.value)) comment.value += " ";
  comment.value += text;
  comment.focus();
  comment.setSelectionRange(comment.value.length, comment.value.length);
}

document.addEventListener("input", (event) => {
  const score = field("score");
  if (event.target === score && !event.isComposing) {
    // `2 Nice` is a score and a comment.
    const [, number, words] = score.value.match(/^([\d.,]*)([\s\p{L}].*)$/su) ?? [];
    if (words) {
      score.value = number;
      if (number || words.trim()) continueInComment(words.trimStart());
    }
  } else if (event.target.name === "item" && score.value === score.defaultValue) {
    score.value = ""; // the score that was saved last gives way to the items
  }
  refresh();
});

// Saving

async function save(button) {
  const form = byId("mark");
  const focused = document.activeElement;
  const body = new URLSearchParams(new FormData(form, button));
  saving = form.inert = true;
  let response, page;
  try {
    const signal = AbortSignal.timeout(SAVE_TIMEOUT_MS);
    response = await fetch(form.action, { method: "POST", body, signal });
    page = new DOMParser().parseFromString(await response.text(), "text/html");
  } catch {
    page = null;
  }
  if (page && response.ok && response.redirected) {
    dropDraft();
    return show(page, response.url);
  }
  if (page?.getElementById("mark")) return show(page);
  saving = form.inert = false;
  focused.focus();
  let why = "The server did not answer. Save again when the connection is back.";
  if (page) {
    why = page.querySelector("main p")?.textContent ?? `The server answered ${response.status}.`;
  }
  warn(`Not saved. ${why} What you typed is kept.`);
}

/** Show the page that answered a save. With an address, it is another answer, or another page. */
function show(page, address) {
  if (!page.getElementById("mark")) {
    leaving = true;
    return location.assign(address);
  }
  for (const part of ["header.top", "main"]) {
    document.querySelector(part).replaceWith(page.querySelector(part));
  }
  saving = false;
  begin();
  if (address) {
    history.replaceState(history.state, "", address);
    scrollTo(0, 0);
  } else {
    byId("refusal").scrollIntoView({ block: "nearest" });
  }
}

document.addEventListener("submit", (event) => {
  if (event.target.id !== "mark") return;
  event.preventDefault();
  if (!saving) save(event.submitter);
});

async function stillOpen() {
  const form = byId("mark");
  if (saving) return;
  try {
    const body = new URLSearchParams({ token: field("token").value });
    const news = await (await fetch(form.dataset.stillOpen, { method: "POST", body })).json();
    if (form !== byId("mark")) return;
    byId("also-open").hidden = !news.also_open;
    byId("also-open").firstElementChild.textContent = news.also_open;
  } catch {
    // The next save will say what is wrong.
  }
}

// Keys. Outside the text boxes they are shortcuts, and none of them drops what was typed.

function onEnter(event, target) {
  if (target.matches("a, button, summary")) return;
  const newLine = event.shiftKey || matchMedia("(pointer: coarse)").matches;
  if (target.name === "comment" && newLine) return;
  event.preventDefault();
  if (event.repeat) return; // held down, it would save answers that nobody has read
  byId("mark").requestSubmit(target.closest(".new-item") ? field("add") : byId("save"));
}

function onShortcut(event) {
  const key = event.key.length === 1 ? event.key.toUpperCase() : event.key;
  const control = [...document.querySelectorAll("[data-key]")].find((c) => c.dataset.key === key);
  if (control) {
    event.preventDefault();
    if (!event.repeat) control.click();
  } else if (/^[\d.,]$/.test(key)) {
    field("score").focus(); // the key then goes there
    field("score").select();
  } else if (/^\p{L}$/u.test(event.key)) {
    continueInComment("");
  }
}

document.addEventListener("keydown", (event) => {
  if (saving || event.isComposing) return;
  if (event.key === "Enter") onEnter(event, event.target);
  else if (event.key === "Escape") byId("mark").focus({ preventScroll: true });
  else if (event.ctrlKey || event.metaKey || event.altKey) return;
  else if (!event.target.matches("textarea, input:not([type=checkbox])")) onShortcut(event);
});

document.addEventListener("click", (event) => {
  if (event.target.closest(".discard")) {
    dropDraft();
    leaving = true;
  } else if (event.target.closest("[data-keeps-draft]")) {
    leaving = keepDraft() && !(event.ctrlKey || event.metaKey || event.shiftKey);
  } else if (event.target.closest("[data-leaves]") && isUnsaved()) {
    event.preventDefault();
    warn("This mark is not saved yet. Save it, or discard it, before you move on.");
  }
});

addEventListener("beforeunload", (event) => {
  if (!leaving && isUnsaved()) event.preventDefault();
});
addEventListener("online", stillOpen);
setInterval(stillOpen, STILL_OPEN_MS);
begin();

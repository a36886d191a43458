// Moving from line to line, and saving. The next line is shown only once this one is on disk.
"use strict";

const TAB = crypto.randomUUID();
const MILLISECONDS = { status: 1000, firstLines: 100, typing: 400 };

let trail = []; // the keys of the lines that were shown, the newest last
let place = -1; // in the trail; past its end when no line is left
let card = null; // the line that is shown
let ahead = null; // a promise of the next new line, with its image loaded
let holding = []; // the keys of the newest line and the next
let waitedAt = null; // the line that was shown when Retrain was pressed
let typing = null;
let busy = false;
const saved = new Map();

const textOf = (pieces) => pieces.map(([text]) => text).join("");
const isSettled = ([state]) => state === "confirmed" || state === "rejected";
const isEdited = () => editor.text !== textOf(card.pieces);

// Runs one action at a time, and shows why it failed.
async function attempt(action) {
  if (busy) return;
  busy = true;
  try {
    tell("error", "");
    await action();
  } catch (error) {
    tell(card ? "error" : "offline", error.message);
  } finally {
    busy = false;
  }
}

async function withImage(line) {
  line.image = element("img", { src: address(`lines/${line.key}.png`), alt: "The line" });
  if (line.page) element("img", { src: address(`pages/${line.page}.jpg`) });
  await line.image.decode().catch(() => (line.image.alt = "The image cannot be loaded."));
  return line;
}

const load = async (key) => withImage(await ask(`lines/${key}`));

async function fetchNew() {
  for (;;) {
    const { card: line, more } = await ask("next", { tab: TAB, holding });
    if (line) holding = [...holding.slice(-1), line.key];
    if (line || !more) return line && withImage(line);
    await pause(MILLISECONDS.firstLines);
  }
}

function show(line) {
  card = line;
  $("waiting").hidden = $("conflict").hidden = true;
  $("line").hidden = !line;
  $("finished").hidden = Boolean(line);
  $("back").disabled = $("finished-back").disabled = place <= 0;
  panels.showPage(line);
  if (!line) return;
  const isNewest = place === trail.length - 1;
  $("line").dataset.key = line.key;
  $("newest").hidden = isNewest;
  tell("label", line.label);
  tell("skip-label", line.seen[0] === "open" ? "Skip" : "Next");
  $("reading").replaceChildren(...piecesAsNodes(line.reading ?? []));
  editor.show(line.image, line.unfinished === null ? line.pieces : [[line.unfinished, false]]);
  showState();
}

function showState() {
  const rejected = panels.status.mode === "scans" ? "not a line" : "excluded";
  const words = { open: "", skipped: "skipped", confirmed: "confirmed", rejected };
  tell("state", isEdited() ? "edited, not confirmed yet" : words[card.seen[0]]);
}

async function goTo(position) {
  await keepTyped();
  if (position < trail.length) {
    const line = await load(trail[position]);
    place = position;
    return show(line);
  }
  const line = await nextNew();
  if (line) trail = [...trail.filter((key) => key !== line.key), line.key];
  place = trail.length - (line ? 1 : 0);
  show(line);
  ahead = line && fetchNew().catch(() => null);
}

async function nextNew() {
  const slow = setTimeout(() => {
    [$("line").hidden, $("finished").hidden, $("waiting").hidden] = [true, true, false];
  }, MILLISECONDS.status);
  try {
    const line = await ahead;
    if (!line) return await fetchNew();
    return line.revision < panels.status.revision ? await load(line.key) : line;
  } finally {
    clearTimeout(slow);
    [$("line").hidden, $("waiting").hidden] = [!card, true];
  }
}

async function decide(state, seen = card.seen) {
  if (state === "skipped") await keepTyped();
  clearTimeout(typing);
  typing = null;
  const answer = await ask(`lines/${card.key}`, { state, text: editor.text, seen }).catch((error) => {
    throw new Error(`This line is not saved. ${error.message}`);
  });
  if (answer.conflict) return showConflict(state, answer.conflict);
  card.seen = answer.saved;
  noteSaved(card.key, answer.saved);
  await goTo(place + 1);
  refresh();
}

function noteSaved(key, decision) {
  saved.delete(key);
  if (isSettled(decision)) saved.set(key, decision);
  panels.showRecent([...saved], (key) => attempt(() => goTo(trail.indexOf(key))));
}

function showConflict(state, theirs) {
  const isText = theirs[0] === "confirmed";
  tell("conflict-what", isText ? "It now reads:" : "It was set aside there.");
  tell("conflict-text", isText ? theirs[1] : "");
  $("conflict").hidden = false;
  $("keep-mine").onclick = () => attempt(() => decide(state, theirs));
  $("keep-theirs").onclick = () => attempt(() => goTo(place + 1));
}

// Hands a half-typed text to the server, which offers the line again after a restart.
async function keepTyped() {
  if (typing === null) return;
  clearTimeout(typing);
  typing = null;
  const text = isEdited() ? editor.text : null;
  await ask(`lines/${card.key}/unfinished`, { text, seen: card.seen });
}

async function refresh() {
  const status = await ask("status", { tab: TAB, holding }).catch(() => null);
  if (!status) return;
  const isNewModel = panels.status && status.revision > panels.status.revision;
  panels.update(status);
  if (!isNewModel) return;
  if (status.mode === "suspects") return location.reload();
  // A draft must not change under the eyes of someone who is about to confirm it.
  if (card && card === waitedAt && !isEdited()) await attempt(() => goTo(place));
}

const actions = {
  confirm: () => card && decide("confirmed"),
  reject: () => card && decide("rejected"),
  skip: () => card && (card.seen[0] === "open" ? decide("skipped") : goTo(place + 1)),
  back: () => place > 0 && goTo(place - 1),
  "finished-back": () => actions.back(),
  newest: () => place < trail.length - 1 && goTo(trail.length - 1),
  take() {
    if (!card?.reading) return;
    editor.field.select();
    editor.type(textOf(card.reading));
  },
  async reopen() {
    await ask("reopen", {});
    holding = [];
    await goTo(trail.length);
  },
  async retrain() {
    await ask("retrain", {});
    waitedAt = card;
    await refresh();
  },
  stop: () => ask("stop", {}),
  async "save-palette"() {
    await ask("palette", { text: $("palette-text").value });
    $("palette-editor").hidden = true;
    await refresh();
    editor.field.focus();
  },
};

function actionOf(event) {
  const { key, code, target } = event;
  if (target === $("palette-text")) return key === "Enter" && actions["save-palette"];
  if (event.metaKey || (IS_MAC ? event.altKey : event.ctrlKey)) return null;
  if (IS_MAC ? event.ctrlKey : event.altKey) {
    const entry = /^Digit/.test(code) && panels.status?.palette[(Number(code.at(-1)) + 9) % 10];
    if (entry) return () => editor.type(entry.text);
    // By its letter, or by its place on a keyboard for another script.
    const letter = /^[a-z]$/i.test(key) ? key : code.replace("Key", "");
    return { x: actions.reject, m: actions.take }[letter.toLowerCase()];
  }
  if (key === "Enter") return !target.closest("button, a") && actions.confirm;
  const arrows = !event.shiftKey && editor.isOneRow && { ArrowUp: actions.back, ArrowDown: actions.skip };
  return { PageUp: actions.back, PageDown: actions.skip, Escape: actions.newest, ...arrows }[key];
}

addEventListener("keydown", (event) => {
  if (event.isComposing || event.keyCode === 229) return;
  if (event.key === "Tab" && event.target === editor.field) {
    if (editor.selectMark(event.shiftKey)) event.preventDefault();
    return;
  }
  const action = actionOf(event);
  if (!action) return;
  event.preventDefault();
  // A key that is held down must not pass drafts that nobody has read.
  if (!event.repeat || action === actions.back) attempt(action);
});
// A click leaves the caret in the text, so that Enter still confirms.
addEventListener("mousedown", (event) => event.target.closest("button") && event.preventDefault());
for (const id in actions) $(id).onclick = () => attempt(actions[id]);

editor.field.addEventListener("input", () => {
  showState();
  clearTimeout(typing);
  typing = setTimeout(() => keepTyped().catch(() => {}), MILLISECONDS.typing);
});
addEventListener("pagehide", () => {
  keepTyped().catch(() => {});
  navigator.sendBeacon(address("status"), JSON.stringify({ tab: TAB, holding: [] }));
});

attempt(async () => {
  panels.update(await ask("status", { tab: TAB, holding }));
  trail = (await ask("history")).keys;
  await goTo(trail.length);
  refresh();
});
setInterval(refresh, MILLISECONDS.status);

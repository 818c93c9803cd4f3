// The page: who is marking, which of the two screens is open, and the keys.

import { $, setHtml } from "./dom.js";
import { Screen } from "./question.js";
import { Refusal, ask, handlers, kept, refreshSoon, run, undo } from "./saving.js";

const who = { page: (kept.page ??= crypto.randomUUID()), marker: localStorage.getItem("marker") ?? "", names: false };
let screen = null; // null on the list of questions
let isListStale = true; // the list costs the server a look at every submission, so it is not fetched again and again
let goingOnFrom = null;

function open(question) {
  if (screen) screen.isOpen = false;
  screen = question ? new Screen(question, who, goOn) : null;
  [isListStale, goingOnFrom] = [!screen, null];
  $("overview").hidden = true;
  $("marking").hidden = !screen;
  $("title").textContent = $("left").textContent = "";
  history.replaceState(null, "", `#${encodeURIComponent(question ?? "")}`);
  refreshSoon();
}

function goOn() {
  const { question } = screen;
  open(null);
  goingOnFrom = question;
}

function lookAt({ body, place }) {
  if (screen?.question !== body.question) open(body.question);
  if (place) screen.lookAt(place);
}

async function refreshList() {
  const list = await ask("overview", who);
  isListStale = false;
  document.title = `Marking ${list.assignment}`;
  $("home").textContent = list.assignment;
  if (screen) return;
  const here = list.questions.findIndex(({ name }) => name === goingOnFrom);
  const next = here >= 0 && list.questions.slice(here + 1).find(({ left }) => left);
  if (next) return open(next.name);
  goingOnFrom = null;
  setHtml($("overview"), list.html);
  $("overview").hidden = false;
  if (!$("overview").contains(document.activeElement)) $("overview").querySelector('.question:not([data-left="0"])')?.focus();
}

handlers.refresh = async () => {
  if (!who.marker) return;
  if (isListStale) await refreshList();
  try {
    await screen?.refresh();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    open(null); // the question is gone from the master
  }
};
handlers.saved = (change) => {
  screen?.noteSaved(change);
  isListStale ||= !screen;
  if (!change.undo) lookAt(change); // it was an undo, whose effect should be seen
};
handlers.look = lookAt;

function toggleNames() {
  who.names = !who.names;
  screen.spared.clear();
  refreshSoon();
}

function askName() {
  $("who").querySelector("input").value = who.marker;
  $("who").showModal();
}

function scroll(event, by) {
  const pane = $(event.shiftKey ? "question" : "middle");
  (getComputedStyle(pane).overflowY === "auto" ? pane : window).scrollBy(0, by);
}

function moveInList(by) {
  const buttons = [...$("overview").querySelectorAll(".question")];
  buttons.at((buttons.indexOf(document.activeElement) + by) % buttons.length)?.focus();
}

const everywhere = { u: undo, "?": () => $("keys").showModal() };
const inList = { ArrowDown: () => moveInList(1), ArrowUp: () => moveInList(-1) };
const inField = { Enter: () => screen.save(), Escape: (event) => event.target.blur() };
const inQuestion = {
  Enter: () => screen.save(),
  Escape: () => open(null),
  ArrowLeft: () => screen.step(-1),
  ArrowRight: () => screen.step(1),
  ArrowUp: (event) => scroll(event, -120),
  ArrowDown: (event) => scroll(event, 120),
  a: () => screen.edit({ adding: true }),
  c: () => $("remark").focus(),
  n: toggleNames,
  p: () => ($("points").focus(), $("points").select()),
  r: () => screen.edit({}),
  w: () => screen.showNotebooks(),
};

function actionOf(event) {
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  if (event.isComposing || document.querySelector("dialog[open]")) return null;
  if (event.target.matches("#remark, #points")) return event.shiftKey ? null : inField[key];
  if (event.ctrlKey || event.metaKey || event.altKey) return key === "z" && !event.shiftKey ? undo : null;
  if (key === "Enter" && event.target.matches("button, a, summary") && !event.target.closest("#items")) return null;
  if (!screen) return everywhere[key] ?? inList[key];
  return everywhere[key] ?? inQuestion[key] ?? (screen.state?.keys.includes(key) ? () => screen.toggle(key) : null);
}

addEventListener("keydown", (event) => {
  const action = actionOf(event);
  if (!action) return;
  event.preventDefault();
  if (!event.repeat || event.key.startsWith("Arrow")) action(event); // a key that is held down marks nothing
});
// What was clicked gives up the focus, or the next ⏎ would press it again in place of saving.
addEventListener("click", (event) => event.detail && event.target.closest("button, a, summary")?.blur(), true);
addEventListener("focus", () => (isListStale ||= !screen) && refreshSoon());

const clicks = {
  home: () => open(null),
  undo,
  marker: askName,
  help: everywhere["?"],
  "toggle-names": toggleNames,
  whole: inQuestion.w,
  add: inQuestion.a,
  edit: inQuestion.r,
  back: inQuestion.ArrowLeft,
  skip: inQuestion.ArrowRight,
  save: inQuestion.Enter,
};
for (const [id, action] of Object.entries(clicks)) $(id).onclick = action;
$("file").querySelector("button").onclick = () => screen.edit({ proposed: screen.state.fileChanges });
$("overview").onclick = ({ target }) => target.closest(".question") && open(target.closest(".question").dataset.question);
$("who").onclose = () => who.marker || askName();
$("who").onsubmit = (event) => {
  event.preventDefault();
  $("marker").textContent = who.marker = event.target.marker.value.trim();
  localStorage.setItem("marker", who.marker);
  $("who").close();
  refreshSoon();
};

$("marker").textContent = who.marker;
open(decodeURIComponent(location.hash.slice(1)));
isListStale = true;
if (!who.marker) askName();
run();

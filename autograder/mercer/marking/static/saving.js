// Talking to the server. Changes go one at a time and in order, and each is kept until the server has answered it.

import { $, count, element, setChildren } from "./dom.js";

const PATIENCE = 15000;
const RETRY = 1000;
const REFRESH = 3000;

// In the tab's own storage, so that a reload loses none of it.
export const kept = { waiting: [], refused: [], done: [], ...JSON.parse(sessionStorage.getItem(location.pathname)) };
export const handlers = { refresh: null, saved: null, look: null };
let trouble = "";
let isWanted = false;
let wake = () => {};

export class Refusal extends Error {}

export async function ask(name, body) {
  let response, reply;
  try {
    response = await fetch(name, { method: "POST", body: JSON.stringify(body), signal: AbortSignal.timeout(PATIENCE) });
    reply = response.status === 500 ? { problem: "The server failed: see its terminal." } : await response.json();
  } catch {
    throw new Error("The server does not answer. If it has stopped, run mercer mark again.");
  }
  if (!response.ok) throw new ([400, 409].includes(response.status) ? Refusal : Error)(reply.problem);
  return reply;
}

// A change has the request's `name` and `body`, a `label` for people, and the `undo` that reverses it, if any.
export function send(change) {
  kept.waiting.push(change);
  if (change.undo) kept.done = [...kept.done.slice(-199), change.undo];
  show();
  refreshSoon();
}

export function undo() {
  if (kept.done.length) send(kept.done.pop());
}

export function refreshSoon() {
  isWanted = true;
  wake();
}

export async function run() {
  show();
  for (;;) {
    try {
      while (kept.waiting.length) await save(kept.waiting[0]);
      isWanted = false;
      if (!document.hidden) await handlers.refresh();
      trouble = "";
    } catch (error) {
      trouble = error.message;
    }
    show();
    if (trouble) await new Promise((resolve) => setTimeout(resolve, RETRY));
    else if (!isWanted) await new Promise((resolve) => setTimeout((wake = resolve), REFRESH));
  }
}

async function save(change) {
  let problem;
  let isSaved = true;
  try {
    problem = (await ask(change.name, change.body)).problem;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    [problem, isSaved] = [error.message, false];
    kept.done = kept.done.filter((each) => each.id !== change.undo?.id);
  }
  kept.waiting.shift();
  if (problem) kept.refused.push({ change, text: `${isSaved ? "Partly saved" : "Not saved"}: ${change.label}. ${problem}` });
  trouble = "";
  if (isSaved) handlers.saved(change);
  show();
}

function show() {
  const waiting = kept.waiting.length;
  $("saved").textContent = waiting ? (trouble ? "Not saved" : "Saving…") : kept.refused.length ? "Not all saved" : "All saved";
  $("undo").disabled = !kept.done.length;
  const held = `Not saved yet: ${count(waiting, "change")}. ${trouble} Keep this tab open: it goes on trying.`;
  const lines = trouble ? [waiting ? held : trouble] : [];
  setChildren($("problems"), [lines, kept.refused], () => [
    ...lines.map((text) => element("p", {}, text)),
    ...kept.refused.map(refusalLine),
  ]);
  sessionStorage.setItem(location.pathname, JSON.stringify(kept));
}

function refusalLine(refusal) {
  const dismiss = () => {
    kept.refused = kept.refused.filter((each) => each !== refusal);
    show();
  };
  const look = () => {
    dismiss();
    handlers.look(refusal.change);
  };
  const buttons = [element("button", { onclick: look }, "Look"), element("button", { onclick: dismiss }, "Dismiss")];
  return element("p", {}, element("span", {}, refusal.text), ...buttons);
}

addEventListener("beforeunload", (event) => kept.waiting.length && event.preventDefault());
document.addEventListener("visibilitychange", refreshSoon);

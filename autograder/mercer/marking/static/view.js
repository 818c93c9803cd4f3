// Drawing the marking screen from what `question.js` holds.

import { $, count, element, points, setChildren, setHtml } from "./dom.js";

export function draw(screen, actions) {
  const { state, pile, page } = screen;
  const piles = state?.piles ?? [];
  const left = piles.filter((each) => each.open && !screen.isSent(each));
  const total = (some) => some.reduce((sum, each) => sum + each.students.length, 0);
  $("title").textContent = state?.title ?? "";
  $("left").textContent = state ? `${total(left)} of ${total(piles)} to mark` : "";
  drawStrip(screen, piles, actions);
  $("work").hidden = screen.isDone;
  $("done").hidden = !screen.isDone;
  if (screen.isDone) drawDone(left, total(left), actions);
  if (page || !state) setHtml($("question"), page?.question ?? "");
  setHtml($("answer"), page?.answer ?? '<p class="faint">Loading…</p>');
  $("marking").dataset.showing = page ? pile.id : screen.isDone ? "done" : "";
  const place = piles.findIndex((each) => each.id === pile?.id) + 1;
  $("place").textContent = place ? `Answer ${place} of ${piles.length}` : "Answer";
  $("copies").hidden = !(pile?.students.length > 1);
  $("copies").textContent = `${pile?.students.length} identical`;
  drawNames(screen, actions);
  drawStanding(screen);
  drawRubric(screen, actions);
}

function drawStrip(screen, piles, actions) {
  const strip = $("strip");
  while (strip.children.length > piles.length) strip.lastChild.remove();
  piles.forEach((pile, index) => {
    const button = strip.children[index] ?? strip.appendChild(element("button", { tabIndex: -1 }));
    const share = pile.score >= screen.state.worth ? "passed" : pile.score > 0 ? "partial" : "failed";
    const kind = screen.isSent(pile) ? "sent" : pile.open ? (pile.takenBy ? "taken" : "open") : share;
    const className = pile.id === screen.pile?.id ? `${kind} current` : kind;
    const title = `Answer ${index + 1}: ${pile.open || pile.score === null ? "to mark" : points(pile.score)}`;
    if (button.className !== className || button.title !== title) Object.assign(button, { className, title });
    button.onclick = () => actions.show(pile);
  });
}

function drawDone(left, total, actions) {
  const others = [...new Set(left.map((pile) => pile.takenBy).filter(Boolean))].join(", ");
  const text = total ? `The rest is with ${others || "others"}: ${count(total, "answer")}.` : "Every answer to this question is marked.";
  setChildren($("done"), text, () => [
    element("p", {}, text),
    element("button", { className: "main", onclick: actions.goOn }, element("kbd", {}, "⏎"), " Go on"),
  ]);
}

function drawNames({ state, pile, spared }, actions) {
  const names = (state?.names && pile?.students.map((student) => [student, state.names[student] ?? "?"])) || [];
  setChildren($("names"), [names, [...spared]], () =>
    names.map(([student, name]) => {
      const box = element("input", { type: "checkbox", checked: !spared.has(student), onchange: () => actions.spare(student) });
      return element("label", {}, ...(names.length > 1 ? [box] : []), element("bdi", {}, name));
    }),
  );
}

function drawStanding(screen) {
  const { pile, live } = screen;
  const who = (each) => (each.marker ? `by ${each.marker} on ${new Date(each.time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" })}` : "in the formgrader");
  let [text, warns] = ["", true];
  if (!pile) text = "";
  else if (screen.isSent(pile)) [text, warns] = ["Your mark is being saved.", false];
  else if (!live) text = "This answer has changed since it was shown. Press ⏎ to see it as it is now.";
  else if (live.revision !== pile.revision) text = live.byHand && !live.open ? `It has just been given ${points(live.score)} ${who(live)}.` : "Its mark has just changed.";
  else if (pile.outdated) text = `The answer, the test or the points have changed since it was given ${points(pile.score)} ${who(pile)}.${pile.comment && ` The comment was: ${pile.comment}`}`;
  else if (pile.byHand) [text, warns] = [`Given ${points(pile.score)} ${who(pile)}${pile.items.length ? `, with the keys ${pile.items.join(" ")}` : ""}.`, false];
  else if (live.takenBy) text = `${live.takenBy} is about to mark this one.`;
  else if (pile.score !== null) [text, warns] = [`The grader gave it ${points(pile.score)}.`, false];
  if (pile?.extra) text += ` It also has ${points(pile.extra)} of extra credit.`;
  Object.assign($("standing"), { textContent: text, hidden: !text, className: warns ? "notice" : "faint" });
}

function drawRubric(screen, actions) {
  const { state, chosen, page } = screen;
  const items = state?.items ?? [];
  setChildren($("items"), items.map(({ item }) => item), () =>
    items.map(({ item, html }) => {
      const text = element("span", { className: "text", dir: "auto" });
      setHtml(text, html);
      const cost = element("b", { className: item.points ? "number off" : "number" }, `−${points(-item.points)}`);
      return element("button", { onclick: () => actions.toggle(item.key) }, element("kbd", {}, item.key), text, cost);
    }),
  );
  items.forEach(({ item }, index) => ($("items").children[index].ariaPressed = chosen.has(item.key)));
  $("file").hidden = !state?.fileChanges.length;
  $("worth").textContent = state ? `/ ${points(state.worth)}` : "";
  $("points").placeholder = chosen.size && state ? points(screen.score) : "–";
  for (const id of ["points", "remark", "save", "whole"]) $(id).disabled = !page;
}

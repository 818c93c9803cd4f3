// The dialog in which a rubric is added to and changed.

import { $, count, points, readNumber } from "./dom.js";

const dialog = $("editor");
const same = (a, b) => a?.key === b?.key && a?.points === b?.points && a?.comment === b?.comment;
let rows = [];

// `proposed` are changes to start from. `onSave` is given those that were made.
export function editRubric(state, { adding = false, proposed = [] }, onSave) {
  const addRow = (before, shown, note) => {
    const node = $("row").content.firstElementChild.cloneNode(true);
    const [key, comment, off] = node.querySelectorAll("input, textarea");
    [key.value, comment.value, off.value] = [shown.key, shown.comment, "points" in shown ? points(-shown.points) : ""];
    key.disabled = Boolean(before);
    node.querySelector("i").textContent = `(${note})`;
    $("rows").append(node);
    rows.push({ before, key, comment, off, typed: off.value, points: shown.points });
    return comment;
  };
  const addBlank = () => {
    const key = [...state.keys].find((each) => !rows.some((row) => row.key.value === each));
    if (key) addRow(null, { key, comment: "" }, "new").focus();
  };
  rows = [];
  $("rows").replaceChildren();
  $("editor-hint").textContent = "";
  for (const { item, uses } of adding ? [] : state.items) {
    const change = proposed.find((each) => each.key === item.key);
    const use = uses ? `on ${count(uses, "answer")}` : "unused: clear it to remove it";
    addRow(item, change?.after ?? item, change ? `from the file; ${use}` : use);
  }
  for (const change of proposed.filter((each) => !each.before)) addRow(null, change.after, "new, from the file");
  const taken = state.items.map(({ item }) => item.key);
  state = { ...state, keys: [...state.keys].filter((key) => !taken.includes(key)) };
  $("more").onclick = addBlank;
  dialog.querySelector("form").onsubmit = (event) => {
    event.preventDefault();
    try {
      const changes = changesMade(state);
      dialog.close();
      if (changes.length) onSave(changes);
    } catch (error) {
      $("editor-hint").textContent = error.message;
    }
  };
  dialog.showModal();
  if (adding) addBlank();
}

function changesMade(state) {
  const free = new Set(state.keys);
  const itemOf = (row) => {
    const fail = (field, message) => {
      field.focus();
      throw new Error(message);
    };
    const [key, comment] = [row.key.value.toLowerCase(), row.comment.value.trim()];
    if (!comment && (row.before || !row.off.value.trim())) {
      if (state.items.find(({ item }) => item === row.before)?.uses) fail(row.comment, `Answers have the item ${key}, so it needs a comment.`);
      return null;
    }
    if (!comment) fail(row.comment, "An item needs a comment.");
    if (!row.before && !free.delete(key)) fail(row.key, `That key is not free. These are: ${[...free].join(" ")}`);
    if (row.off.value === row.typed && row.typed) return { key, points: row.points, comment };
    const off = Math.abs(readNumber(row.off.value));
    if (!(off <= state.worth)) fail(row.off, `How many points does it take off, from 0 to ${points(state.worth)}?`);
    return { key, points: 0 - off, comment };
  };
  return rows.map((row) => ({ before: row.before, after: itemOf(row) })).filter(({ before, after }) => !same(before, after));
}

$("cancel").onclick = () => dialog.close();
dialog.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.target.matches("textarea") && !event.shiftKey && !event.isComposing) {
    event.preventDefault();
    dialog.querySelector("form").requestSubmit();
  }
});

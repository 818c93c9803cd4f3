// Marking one question: which answer is on the screen, what has been chosen for it, and what comes next.

import { $, element, points, readNumber, setHtml } from "./dom.js";
import { editRubric } from "./editor.js";
import { Refusal, ask, kept, refreshSoon, send } from "./saving.js";
import { draw } from "./view.js";

const PAGES_KEPT = 30;

export class Screen {
  state = null; // the server's latest
  pile = null; // as it was when it was put on the screen, which is what a save vouches for
  page = null; // its HTML. Until that is drawn, no key can mark it
  chosen = new Set();
  spared = new Set(); // those of the pile who are not to get this mark
  isDone = false;
  #pages = new Map();
  #saved = []; // since the state was fetched
  #drafts = new Map(); // what was entered for piles that were left without saving
  #untouched = "";

  // `who` has this page's id, its marker, and whether names are shown.
  constructor(question, who, goOn) {
    Object.assign(this, { question, who, goOn, at: "", wanted: null, isOpen: true });
    this.show(null);
  }

  get live() {
    return this.state?.piles.find((pile) => pile.id === this.pile?.id);
  }

  get score() {
    const items = this.state.items.filter(({ item }) => this.chosen.has(item.key));
    return Math.max(0, items.reduce((sum, { item }) => sum + item.points, this.state.worth));
  }

  get #entered() {
    return { items: [...this.chosen].sort(), typed: $("points").value.trim(), remark: $("remark").value };
  }

  isSent = (pile) =>
    [...kept.waiting, ...this.#saved].some(({ name, body, place }) => name === "give" && body.question === this.question && place.id === pile.id);

  async refresh() {
    const state = await ask("state", { ...this.who, question: this.question, at: this.wanted?.id ?? this.at });
    if (!this.isOpen) return;
    const wasMine = this.#saved.some((change) => change.name === "rubric" || change.place.id === this.pile?.id);
    [this.state, this.#saved] = [state, []];
    if (this.wanted) this.#showAgain(this.wanted, this.wanted.remark);
    else if (!this.pile) this.show(this.#next());
    else if (!this.page) this.show(this.#find(this.pile) ?? this.#next());
    else if (wasMine && this.#find(this.pile)?.marker === this.who.marker) this.show(this.#find(this.pile));
    this.isDone = !this.pile && !kept.waiting.length;
    this.#draw();
    for (const pile of state.piles.filter(({ id }) => state.share.includes(id))) this.#fetch(pile);
  }

  noteSaved(change) {
    if (change.body.question === this.question) this.#saved.push(change);
  }

  // With the next state. `place` has a pile's id and students, and may have a remark that was not saved.
  lookAt(place) {
    this.show(null);
    this.wanted = place;
    refreshSoon();
  }

  async show(pile, entered) {
    if (this.pile && JSON.stringify(this.#entered) !== this.#untouched) this.#drafts.set(this.pile.id, this.#entered);
    const isNew = pile?.id !== this.pile?.id;
    // A mark that is in doubt is not offered again: one more ⏎ would confirm it unseen.
    const stands = pile && !pile.open;
    const saved = { items: stands ? [...pile.items].sort() : [], typed: stands && pile.typed !== null ? points(pile.typed) : "", remark: pile?.remark ?? "" };
    const { items, typed, remark } = entered ?? this.#drafts.get(pile?.id) ?? saved;
    this.#drafts.delete(pile?.id);
    this.#untouched = JSON.stringify(saved);
    Object.assign(this, { pile, wanted: null, isDone: false, chosen: new Set(items), at: pile?.id ?? this.at });
    [$("points").value, $("remark").value, $("hint").textContent] = [typed, remark, ""];
    this.page = (pile && this.#pages.get(pile.shown)?.page) ?? null;
    if (isNew) {
      this.spared = new Set();
      $("middle").scrollTop = 0;
      scrollTo(0, 0);
    }
    this.#draw();
    if (!pile || this.page) return;
    const page = await this.#fetch(pile);
    if (this.pile === pile) this.page = page;
    this.#draw();
  }

  toggle(key) {
    const place = this.state.items.findIndex(({ item }) => item.key === key);
    if (!this.page || place < 0) return;
    if (!this.chosen.delete(key)) this.chosen.add(key);
    $("points").value = $("hint").textContent = "";
    this.#draw();
    $("items").children[place].scrollIntoView({ block: "nearest" });
  }

  spare(student) {
    if (!this.spared.delete(student)) this.spared.add(student);
    this.#draw();
  }

  save() {
    if (this.isDone) return this.goOn();
    if (!this.page) return;
    const [pile, entered, worth] = [this.pile, this.#entered, this.state.worth];
    const say = (text) => void ($("hint").textContent = text);
    const ownRemark = entered.remark === pile.remark ? "" : entered.remark;
    if (this.isSent(pile)) return say("Wait until your last mark for it is saved.");
    if (this.live?.revision !== pile.revision) {
      this.#showAgain(pile, ownRemark);
      return say("Not saved: it changed while it was on your screen. Look again.");
    }
    if (!pile.open && JSON.stringify(entered) === this.#untouched) return this.step(1);
    const typed = entered.typed ? readNumber(entered.typed) : null;
    const students = pile.students.filter((student) => !this.spared.has(student));
    if (typed === null && !entered.items.length) return say("Choose an item by its key, or type the points.");
    if (typed !== null && !(typed >= 0 && typed <= worth)) return say(`The points are a number from 0 to ${points(worth)}.`);
    if (!students.length) return say("Tick at least one student.");
    const { question } = this;
    const action = crypto.randomUUID();
    const place = { id: pile.id, students };
    const label = `${points(typed ?? this.score)} for answer ${this.state.piles.indexOf(this.live) + 1} of ${this.state.title}`;
    const body = { ...entered, typed, question, action, students, marker: this.who.marker, shown: pile.shown, revision: pile.revision };
    const undo = { id: action, name: "undo", body: { question, action }, place, label: `undoing ${label}` };
    send({ name: "give", body, place: { ...place, remark: ownRemark }, label, undo });
    this.#untouched = JSON.stringify(entered);
    document.activeElement.blur();
    if (pile.open) this.show(this.#next());
    else this.step(1);
  }

  step(by) {
    if (!this.state) return;
    const { piles } = this.state;
    const here = piles.findIndex(({ id }) => id === this.at);
    const pile = piles[here + (this.pile || by > 0 ? by : 0)];
    if (pile || by > 0) this.show(pile ?? this.#next());
    refreshSoon();
  }

  edit(options) {
    if (!this.state) return;
    editRubric(this.state, options, (changes) => {
      const { question } = this;
      const label = `the change to the rubric of ${this.state.title}`;
      const back = changes.map(({ before, after }) => ({ before: after, after: before }));
      const undo = { id: crypto.randomUUID(), name: "rubric", body: { question, changes: back }, label: `undoing ${label}` };
      send({ name: "rubric", body: { question, changes }, label, undo });
      // An item that is added beside an answer is meant for it. The server has it by the time that the mark comes.
      for (const { before, after } of options.adding ? changes : []) {
        if (before) continue;
        this.state.items.push({ item: after, html: element("p", {}, after.comment).outerHTML, uses: 0 });
        this.toggle(after.key);
      }
    });
  }

  async showNotebooks() {
    if (!this.page) return;
    const student = this.pile.students.find((each) => !this.spared.has(each)) ?? this.pile.students[0];
    try {
      const { html } = await ask("notebooks", { question: this.question, student });
      $("notebooks").showModal();
      setHtml($("notebooks").lastElementChild, html);
      $("notebooks").querySelector(".here")?.scrollIntoView({ block: "center" });
    } catch (error) {
      $("hint").textContent = error.message;
    }
  }

  // After a mark was refused, nothing is chosen, and its `remark` goes below any that stands. So no slip replaces one.
  #showAgain(place, remark) {
    const pile = this.#find(place);
    if (!pile || remark === undefined) return this.show(pile ?? this.#next());
    return this.show(pile, { items: [], typed: "", remark: `${pile.remark}\n\n${remark}`.trim() });
  }

  // A pile's id changes with its answer, and when it joins another pile.
  #find({ id, students }) {
    const { piles } = this.state;
    return piles.find((pile) => pile.id === id) ?? piles.find((pile) => pile.students.includes(students[0]));
  }

  #next() {
    const share = this.state.share.map((id) => this.state.piles.find((pile) => pile.id === id));
    return share.find((pile) => !this.isSent(pile)) ?? null;
  }

  // Gives null if it cannot be had now. The next refresh tries again.
  #fetch({ shown, students }) {
    if (!this.#pages.has(shown)) {
      const entry = {};
      entry.coming = ask("answer", { question: this.question, student: students[0], shown }).then(
        (page) => (entry.page = page),
        (error) => {
          this.#pages.delete(shown);
          if (this.pile?.shown === shown && !(error instanceof Refusal)) $("hint").textContent = error.message;
          return null;
        },
      );
      this.#pages.set(shown, entry);
      if (this.#pages.size > PAGES_KEPT) this.#pages.delete(this.#pages.keys().next().value);
    }
    return this.#pages.get(shown).coming;
  }

  #draw() {
    const show = (pile) => (this.show(pile), refreshSoon());
    if (this.isOpen) draw(this, { show, goOn: this.goOn, toggle: (key) => this.toggle(key), spare: (who) => this.spare(who) });
  }
}

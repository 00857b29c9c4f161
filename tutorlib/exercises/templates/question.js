// Python has written the rules and every reply. This script applies the rules and picks a reply.
const all = (root, selector) => [...root.querySelectorAll(selector)];
const nameOf = (element) => element.closest(".tq-question").dataset.name;
const keeps = (element) => element.closest("[data-keeps]");
const slotOf = (part) => part.closest("form").dataset.seed + part.dataset.letter;
const boxOf = (part) => part.querySelector("[type=text], textarea");
const givenIn = (part) => (boxOf(part) ?? part.querySelector(":checked"))?.value ?? "";
const shownReply = (part) => part.querySelector("[data-status]:not([hidden])");
const marked = (form) => all(form, ".tq-part:not([data-kind=open])");
const inBook = (path) => new URL((document.documentElement.dataset.content_root ?? "../") + path, location).href;
const lastStored = new WeakMap(); // by part: the text that this page last saw in the store

function statusOf(part) {
  if (part.dataset.kind === "open") return givenIn(part).trim() ? "open" : "unattempted";
  return shownReply(part)?.dataset.status ?? "unattempted";
}

function earn(form) {
  const statuses = all(form, ".tq-part").map((part) => `${part.dataset.letter}:${statusOf(part)}`);
  const facts = [stateOf(nameOf(form)), ...statuses];
  for (const [state, ways] of Object.entries(JSON.parse(form.dataset.conditions))) {
    if (ways.some((way) => way.every((fact) => facts.includes(fact)))) advance(nameOf(form), state);
  }
}

// The variant last missed and the mistakes made, or null if there are none.
function missOf(name) {
  const unsolved = ["tried", "seen"].includes(stateOf(name)) ? { place: "0", mistakes: [] } : null;
  return attempt(() => JSON.parse(localStorage.getItem(keys.missed(name)))) ?? unsolved;
}

// `mistakes` is null for a right answer. The first try is what counts.
// tests/exercises/test_same_rules.py holds this and learner.py to one table of cases.
function settle(form, mistakes) {
  const { name, varies } = form.parentElement.dataset;
  const { place, firstTry } = form.dataset;
  const before = missOf(name);
  form.dataset.firstTry ??= mistakes ? "missed" : "right";
  attempt(() => {
    if (mistakes && firstTry !== "right") {
      const named = new Set([...(before?.mistakes ?? []), ...mistakes].filter(Boolean));
      localStorage.setItem(keys.missed(name), JSON.stringify({ place, mistakes: [...named] }));
    } else if (!mistakes && !firstTry && (varies === undefined || before?.place !== place)) {
      localStorage.removeItem(keys.missed(name));
    }
  });
}

const isSolved = (form) => marked(form).every((part) => statusOf(part) === "correct");
const mistakesIn = (form) => all(form, "[data-status=wrong]:not([hidden])").map((reply) => reply.dataset.mistake);

function readNumber(text, rewrites) {
  for (const [pattern, replacement] of rewrites) text = text.replace(new RegExp(pattern, "gi"), replacement);
  const found = text.match(RULES.fraction);
  return found ? Number(found[1]) / Number(found[2] ?? 1) : NaN;
}

// A number's or a choice's verdict. A function's comes from Python.
function verdictOn(part) {
  const given = givenIn(part);
  const known = (fits) => all(part, "[data-status]").find((reply) => fits(JSON.parse(reply.dataset.when)));
  if (!given.trim()) return { status: "unattempted" };
  if (part.dataset.kind === "choice") return known((letter) => letter === given).dataset;
  const value = readNumber(given, JSON.parse(part.dataset.rewrites));
  if (!Number.isFinite(value)) return { status: "unreadable" };
  const holds = ([low, high]) => low <= value && value <= high;
  const found = known((ranges) => ranges?.some(holds))?.dataset;
  return !found || (found.status === "rough" && given.match(part.dataset.precise)) ? { status: "wrong" } : found;
}

function showVerdict(part, verdict) {
  const replies = all(part, "[data-status]");
  const { status, mistake = "", detail, when } = verdict ?? {};
  const fits = ({ dataset: its }) => its.status === status && its.mistake === mistake && its.when === (when ?? its.when);
  const reply = replies.find(fits);
  for (const each of replies) each.hidden = each !== reply;
  if (part.dataset.kind !== "function") return;
  part.querySelector(".tq-detail")?.remove();
  if (detail) reply?.firstElementChild.append(textIn("p", detail, "tq-detail"));
}

const textIn = (tag, textContent, className = "") => Object.assign(document.createElement(tag), { textContent, className });

function reveal(element) {
  element.hidden = false;
  element.scrollIntoView({ block: "nearest" });
}

function store(part, entry) {
  if (!keeps(part)) return;
  keep(nameOf(part), slotOf(part), { given: givenIn(part), ...entry }, lastStored.get(part));
  lastStored.set(part, givenIn(part));
}

const entryOf = (part) => (keeps(part) && read(nameOf(part)).answers[slotOf(part)]) || {};

function recall(form) {
  for (const part of all(form, ".tq-part")) {
    const { given = boxOf(part)?.defaultValue ?? "", checked, verdict } = entryOf(part);
    if (boxOf(part) && boxOf(part).value !== given) boxOf(part).value = given;
    for (const option of all(part, "[type=radio]")) option.checked = option.value === given;
    lastStored.set(part, given);
    const isMarkedHere = ["number", "choice"].includes(part.dataset.kind);
    showVerdict(part, checked ? (isMarkedHere ? verdictOn(part) : verdict) : null);
  }
  if (mistakesIn(form).length) form.dataset.firstTry ??= "missed";
  else if (marked(form).length && isSolved(form)) form.dataset.firstTry ??= "right";
  refresh(form);
}

function hintsLeft(form) {
  const parts = all(form, ".tq-part");
  const isWanted = (hint) => isSolved(form) || statusOf(parts[hint.dataset.hint]) !== "correct";
  return all(form, "[data-hint][hidden]").filter(isWanted);
}

function refresh(form) {
  // Not `disabled`, which would drop the keyboard's focus.
  form.querySelector("[data-action=hint]")?.setAttribute("aria-disabled", !hintsLeft(form).length);
  form.querySelector("[data-unsaved]").hidden = !unsaved.has(nameOf(form));
  for (const part of all(form, ".tq-part")) {
    const earlier = (part.querySelector("textarea, [type=text]") && entryOf(part).earlier) || [];
    const note = part.querySelector(".tq-earlier");
    for (const old of all(note, "pre")) old.remove();
    note.append(...earlier.map((text) => textIn("pre", text)));
    note.hidden = !earlier.length;
  }
}

function conclude(form, verdicts) {
  for (const [part, verdict] of verdicts) {
    showVerdict(part, verdict);
    if (verdict) reveal(shownReply(part));
    const own = part.dataset.kind === "function" ? { verdict } : {};
    if (verdict && verdict.status !== "unattempted") store(part, { checked: true, ...own });
  }
  earn(form);
  if (mistakesIn(form).length) settle(form, mistakesIn(form));
  else if (isSolved(form)) settle(form, null);
}

async function checkFunction(form, part) {
  const { value: source, defaultValue: starter } = boxOf(part);
  if (form.dataset.running) return;
  if ([starter, ""].includes(source.trim())) return showVerdict(part, { status: "unattempted" });
  const say = (text) => (part.querySelector("[role=status]").textContent = text);
  showVerdict(part, null);
  form.dataset.running = true;
  form.querySelector("[data-solution] [data-without-python]").hidden = false; // a bad network may never answer
  const result = await python(JSON.parse(part.querySelector("script").text), source, say);
  delete form.dataset.running;
  say("");
  for (const each of all(form, "[data-without-python]")) each.hidden = Boolean(result);
  if (!result) return;
  if (source !== givenIn(part)) return say("You have changed it since. Check it again.");
  Object.assign(part.querySelector("[data-printed]"), { textContent: result.printed, hidden: !result.printed });
  conclude(form, [[part, result.verdict]]);
  changed(form.parentElement);
}

// The variants form a ring: the first template comes out, and the form in use goes in last.
function turn(question) {
  const [form, template] = [question.querySelector("form"), question.querySelector("template")];
  form.replaceWith(template.content.firstElementChild);
  fold(form);
  template.content.append(form);
  question.append(template);
}

function fold(form) {
  delete form.dataset.firstTry;
  for (const shown of all(form, "[data-hint], [data-solution], [data-printed]")) shown.hidden = true;
  form.querySelector("[data-action=solution]").ariaExpanded = false;
}

const actions = {
  check(form) {
    const code = form.querySelector("[data-kind=function]");
    if (code) return checkFunction(form, code);
    const verdicts = marked(form).map((part) => [part, verdictOn(part)]);
    const isTried = ([, { status }]) => status !== "unattempted";
    const waits = (each) => verdicts.some(isTried) && !isTried(each);
    conclude(form, verdicts.map((each) => (waits(each) ? [each[0], null] : each)));
  },
  ownMark(form, button) {
    const verdict = { status: button.value, mistake: button.parentElement.dataset.mistake };
    form.querySelector("[data-without-python][role=alert]").hidden = true;
    conclude(form, [[form.querySelector(".tq-part"), verdict]]);
  },
  hint: (form) => hintsLeft(form).slice(0, 1).forEach(reveal),
  solution(form, button) {
    const solution = form.querySelector("[data-solution]");
    button.ariaExpanded = solution.hidden;
    for (const hint of all(form, "[data-hint]")) hint.hidden = true;
    if (solution.hidden) reveal(solution);
    else solution.hidden = true;
    advance(nameOf(form), "seen");
    earn(form);
    if (marked(form).length && stateOf(nameOf(form)) !== "done") settle(form, []);
    form.dataset.firstTry ??= "missed";
  },
  another({ parentElement: question }) {
    turn(question);
    const form = question.querySelector("form");
    if (keeps(form)) update(nameOf(form), (record) => (record.variant = Number(form.dataset.seed)));
    recall(form);
    form.querySelector("[data-action=another]").focus();
  },
};

function changed(question) {
  refresh(question.querySelector("form"));
  question.dispatchEvent(new Event("tq-change", { bubbles: true }));
}

// A whole turn of the ring leaves the first variant, if the page lacks the one that was left.
function resume(question) {
  const form = () => question.querySelector("form");
  const left = String(keeps(question) ? read(nameOf(question)).variant : form().dataset.seed);
  const size = all(question, "template").length + 1;
  for (let turns = 0; size > 1 && turns < size && form().dataset.seed !== left; turns++) turn(question);
  recall(form());
}

function editCode(event) {
  const box = event.target;
  if (event.key !== "Enter" || !box.matches(".tq-code")) return;
  event.preventDefault();
  if (event.shiftKey || event.ctrlKey || event.metaKey) return box.form.requestSubmit();
  const line = box.value.slice(0, box.selectionStart).split("\n").pop();
  const indent = line.match(/^\s*/)[0] + (line.trimEnd().endsWith(":") ? "    " : "");
  document.execCommand("insertText", false, `\n${indent}`); // unlike setting the value, this can be undone
}

function start(question) {
  question.dataset.ready = true;
  const act = (action, control) => {
    actions[action](question.querySelector("form"), control);
    changed(question);
  };
  question.addEventListener("submit", (event) => {
    event.preventDefault();
    act("check");
  });
  question.addEventListener("click", ({ target }) => target.dataset.action && act(target.dataset.action, target));
  question.addEventListener("input", ({ target }) => {
    const part = target.closest(".tq-part");
    showVerdict(part, null);
    store(part, { checked: false });
    earn(target.form);
    changed(question);
  });
  question.addEventListener("keydown", editCode);
  // Keys that a control uses must not also turn the slide or the book's page. A presenter's
  // remote sends Page Up and Page Down, and those still do.
  for (const type of ["keydown", "keypress"]) {
    question.addEventListener(type, (event) => {
      const typing = event.target.matches("input, textarea");
      if (event.key === "Escape" || event.key.startsWith("Page")) event.target.blur();
      else if (typing || event.key === " " || event.key === "Enter") event.stopPropagation();
    });
  }
  resume(question);
}

// Another tab's answers appear here too.
addEventListener("storage", ({ key }) => {
  for (const form of all(document, "[data-keeps] > form")) {
    if (!inDeck && key === keys.answers(nameOf(form))) recall(form);
  }
});

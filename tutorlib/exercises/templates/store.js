// What the learner has done, in this browser. The records are those of answers.py, and
// tests/exercises/test_same_rules.py holds both ways of merging them to one table of cases.
const keys = {
  state: (name) => `tutorlib-progress:${name}`,
  answers: (name) => `tutorlib-answers:${name}`,
  missed: (name) => `tutorlib-missed:${name}`,
};
const labels = new Map(RULES.states);
const rank = (state) => [...labels.keys()].indexOf(state);
const reached = new Map();
// Changes wait here until they can be written, and are then made to what is stored by then.
const unsaved = new Map();
// A deck's answers end with its tab, so that the next class does not see this one's.
const inDeck = Boolean(document.querySelector("#stage"));
const shelf = () => (inDeck ? sessionStorage : localStorage);

// The store may be blocked or full.
function attempt(action) {
  try {
    return action();
  } catch {}
}

function stateOf(name) {
  const known = [attempt(() => localStorage.getItem(keys.state(name))), reached.get(name)];
  return known.reduce((best, each) => (rank(each) > rank(best) ? each : best), "new");
}

function advance(name, state) {
  if (rank(state) <= rank(stateOf(name))) return;
  reached.set(name, state);
  attempt(() => {
    localStorage.setItem(keys.state(name), state);
    reached.delete(name);
  });
}

const blank = () => ({ format: RULES.format, variant: 0, answers: {} });
const isRecord = (found) =>
  attempt(() =>
    found.format === RULES.format && Number.isInteger(found.variant) &&
    Object.values(found.answers).every(({ given, earlier = [] }) =>
      typeof given === "string" && earlier.every((text) => typeof text === "string")));

// A record that makes no sense is moved aside, so that it is never written over.
function stored(name) {
  const text = shelf().getItem(keys.answers(name));
  const found = attempt(() => JSON.parse(text));
  if (isRecord(found)) return found;
  if (text !== null) {
    shelf().setItem(`tutorlib-unreadable:${name}:${Date.now()}`, text);
    shelf().removeItem(keys.answers(name));
  }
  return blank();
}

function read(name) {
  const record = attempt(() => stored(name)) ?? blank();
  for (const change of unsaved.get(name) ?? []) change(record);
  return record;
}

function update(name, change) {
  unsaved.set(name, [...(unsaved.get(name) ?? []), change]);
  for (const [waiting, changes] of unsaved) {
    attempt(() => {
      const record = stored(waiting);
      for (const each of changes) each(record);
      shelf().setItem(keys.answers(waiting), JSON.stringify(record));
      unsaved.delete(waiting);
    });
  }
}

function merged(kept, other, dropped = "") {
  const ousted = other.given === dropped ? [] : [other.given];
  const texts = new Set([...(other.earlier ?? []), ...(kept.earlier ?? []), ...ousted]);
  return { ...kept, earlier: [...texts].filter((text) => text.trim() && text !== kept.given) };
}

// If another text is there than the one that this is `replacing`, it stays too.
function keep(name, slot, entry, replacing) {
  update(name, ({ answers }) => {
    const found = answers[slot] ?? entry;
    answers[slot] = merged(entry, found, replacing ?? found.given);
  });
}

function exported() {
  const inStore = (attempt(() => Object.keys(localStorage)) ?? [])
    .flatMap((key) => key.match(/^tutorlib-(?:progress|answers):(.*)/)?.slice(1) ?? []);
  const names = [...new Set([...inStore, ...reached.keys(), ...unsaved.keys()])].sort();
  const questions = names.map((name) => [name, { state: stateOf(name), ...read(name) }]);
  return JSON.stringify({ questions: Object.fromEntries(questions) }, null, 1);
}

// Returns whether the text was an export. Where both have an answer, this one stays in the box.
function load(text) {
  const questions = attempt(() => Object.entries(JSON.parse(text).questions));
  if (!questions?.every(([, theirs]) => isRecord(theirs) && labels.has(theirs.state))) return false;
  for (const [name, theirs] of questions) {
    update(name, (record) => {
      if (!Object.keys(record.answers).length) record.variant = theirs.variant;
      for (const [slot, entry] of Object.entries(theirs.answers)) {
        const own = record.answers[slot] ?? entry;
        record.answers[slot] = own.given ? merged(own, entry) : merged(entry, own);
      }
    });
    advance(name, theirs.state);
  }
  return true;
}

function forget(name) {
  reached.delete(name);
  unsaved.delete(name);
  for (const key of Object.values(keys)) attempt(() => localStorage.removeItem(key(name)));
}

addEventListener("beforeunload", (event) => unsaved.size && !inDeck && event.preventDefault());

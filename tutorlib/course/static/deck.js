// Shows one slide at a time, reveals its fragments, and keeps the speaker's window in step.
const stage = document.getElementById("stage");
const slides = [...stage.querySelectorAll(".slide")];
const steps = (index) => Number(slides[index].dataset.steps);
const AREA = 1280 * 720;
const BESIDE_SHARE = 0.54; // of the stage's width, for a figure with words beside it
let current = 0;
let step = 0;
let speaker = null;

function overflows(slide) {
  const body = slide.querySelector(".body");
  const tooWide = (box) => box.scrollWidth > box.clientWidth + 1;
  const tooTall = (box) => box.scrollHeight > box.clientHeight + 1;
  const inner = slide.querySelectorAll(".tq-card, .tq-block, .tq-reply, .tq pre");
  const columns = [body, ...slide.querySelectorAll(".columns :has(> [data-solution])")];
  return columns.some(tooTall) || [...columns, ...body.children, ...inner].some(tooWide);
}

// From the most to the least generous. The last is still legible from the back of a room.
function layouts(slide) {
  const sized = (sizes, layout) => sizes.map((size) => ({ size, ...layout }));
  const plain = sized([28, 26, 24, 22]);
  const panels = [...slide.querySelectorAll(".tl-picture > svg")].map((svg) => svg.viewBox.baseVal);
  if (panels.length) {
    // A panel's text is 140 of its units high, and shrinks with it.
    const heightFor = (pixels) => (Math.max(...panels.map((box) => box.height)) * pixels) / 140;
    return [21, 20, 19, 18, 17, 16, 14].flatMap((pixels) => sized([26, 24, 22], { height: heightFor(pixels) }));
  }
  if (slide.querySelector(":is([data-solution], [data-hint]):not([hidden])")) {
    const shares = slide.querySelector("[data-solution]:not([hidden]) pre") ? [42, 52, 62] : [52, 42, 62];
    const columns = (sizes) => shares.flatMap((share) => sized(sizes, { share }));
    return [[28, 26], [24], [22], [20]].flatMap((sizes) => [...sized(sizes), ...columns(sizes)]);
  }
  const [picture, ...others] = slide.querySelectorAll(".figure img");
  if (!picture) return [...sized([32, 30]), ...plain];
  if (others.length) return plain;
  // Words go above a figure only if that leaves it as large as it would be beside them.
  const height = (BESIDE_SHARE * stage.offsetWidth * picture.naturalHeight) / picture.naturalWidth;
  return [...sized([28, 26], { height }), ...sized([28, 26, 24], { beside: true }), ...plain];
}

function fit(slide) {
  slide.dataset.fits = layouts(slide).some(({ size, height = 320, beside = false, share }) => {
    slide.style.fontSize = `${size}px`;
    slide.style.setProperty("--figure-height", `${height}px`);
    slide.style.setProperty("--question-width", `${share}%`);
    slide.classList.toggle("beside", beside);
    slide.classList.toggle("columns", share !== undefined);
    return !overflows(slide);
  });
}

// Feedback, a solution or an explorer's longer note may need more room than the slide had.
function makeRoom() {
  const slide = slides[current];
  if (overflows(slide) || slide.classList.contains("columns")) fit(slide);
  updateSpeaker(); // another variant has another solution
}

function show(index, revealed = 0) {
  slides[current].classList.remove("current");
  current = Math.max(0, Math.min(slides.length - 1, index));
  step = revealed;
  const slide = slides[current];
  slide.classList.add("current");
  for (const block of slide.querySelectorAll(".body > .block")) {
    block.classList.toggle("waiting", Number(block.dataset.step) > step);
  }
  fit(slide);
  document.getElementById("position").textContent = `${current + 1} / ${slides.length}`;
  document.getElementById("progress").style.width = `${(100 * (current + 1)) / slides.length}%`;
  history.replaceState(null, "", `#${current + 1}`);
  updateSpeaker();
}

function forward() {
  const folded = slides[current].querySelector(".block.text:not(.waiting) details:not([open])");
  if (folded) {
    folded.open = true;
    makeRoom();
  } else if (step < steps(current)) show(current, step + 1);
  else if (current < slides.length - 1) show(current + 1);
}

function back() {
  if (step > 0) show(current, step - 1);
  else if (current > 0) show(current - 1, steps(current - 1));
}

function openSpeaker() {
  window.open("notes.html", "speaker", "width=760,height=620");
}

// The notes window outlives a deck, so it is the one to call: see notes.html.
function onMessage({ source, origin, data }) {
  if (origin !== window.origin || data?.from !== "notes") return;
  speaker = source;
  if (data.key) TURNS[data.key]?.();
  updateSpeaker();
}

function updateSpeaker() {
  const heading = (index) => slides[index]?.querySelector("h1, h2").innerHTML ?? "the end";
  const waiting = steps(current) - step;
  const notes = slides[current].querySelectorAll(".notes, [data-solution]");
  const html = `
    <small>${heading(0)}</small><br>
    <small>Slide ${current + 1} of ${slides.length}${waiting ? `, ${waiting} to reveal` : ""}</small>
    <h2>${heading(current)}</h2>
    ${[...notes].reverse().map((each) => each.innerHTML).join("")}
    <p><small>Next: ${heading(current + 1) === heading(current) ? "more on this" : heading(current + 1)}</small></p>`;
  speaker?.postMessage(html, "*"); // a page on disk has no origin to name
}

function toggleFullscreen() {
  if (document.fullscreenElement) document.exitFullscreen();
  else document.documentElement.requestFullscreen();
}

const TURNS = {
  ArrowRight: forward, ArrowDown: forward, PageDown: forward, " ": forward,
  ArrowLeft: back, ArrowUp: back, PageUp: back,
  Home: () => show(0), End: () => show(slides.length - 1),
};
const KEYS = { ...TURNS, s: openSpeaker, S: openSpeaker, f: toggleFullscreen, F: toggleFullscreen };

// A slider keeps its arrows and an answer box its letters; a clicker's page keys always turn.
function belongsToControl({ key, target }) {
  if (key.startsWith("Page")) return false;
  if (target.matches("input[type=range]")) return key.length > 1;
  if (target.matches("button, summary")) return key === " ";
  return target.matches("input, textarea, select");
}

function onKey(event) {
  if (event.key === "Escape") event.target.blur();
  const action = KEYS[event.key];
  if (!action || event.ctrlKey || event.metaKey || event.altKey || belongsToControl(event)) return;
  event.preventDefault();
  action();
}

// The stage takes the screen's shape, from 5:4 to 16:9, and keeps its area.
function scale() {
  const shape = Math.max(5 / 4, Math.min(16 / 9, innerWidth / innerHeight));
  const [width, height] = [Math.sqrt(AREA * shape), Math.sqrt(AREA / shape)];
  const factor = Math.min(innerWidth / width, innerHeight / height);
  Object.assign(stage.style, { width: `${width}px`, height: `${height}px`, scale: factor });
  stage.classList.toggle("narrow", shape < 1.55);
}

async function start() {
  scale();
  // Maths is measured as it is typeset, so every slide must be laid out meanwhile.
  stage.style.visibility = "hidden";
  slides.forEach((slide) => slide.classList.add("current"));
  await MathJax.startup.promise;
  await MathJax.typesetPromise();
  slides.forEach((slide) => slide.classList.remove("current"));
  stage.style.visibility = "";

  const showAddressed = () => show((parseInt(location.hash.slice(1)) || 1) - 1);
  addEventListener("resize", () => {
    scale();
    fit(slides[current]);
  });
  addEventListener("message", onMessage);
  addEventListener("keydown", onKey);
  addEventListener("hashchange", showAddressed);
  for (const type of ["click", "change", "tq-change"]) {
    stage.addEventListener(type, () => setTimeout(makeRoom));
  }
  const buttons = { back, forward, notes: openSpeaker, fullscreen: toggleFullscreen };
  for (const [id, action] of Object.entries(buttons)) {
    document.getElementById(id).onclick = (event) => {
      event.target.blur();
      action();
    };
  }
  showAddressed();
  stage.dataset.ready = true;
}

addEventListener("load", start);

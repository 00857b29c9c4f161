// Runs whenever the kernel says what it has kept of the answer above. A busy kernel takes in no
// typing or choice, and a restart would lose it, so until then this browser holds it.
const { slot, kept } = this.dataset;
const key = `tutorlib-draft:${slot}`;
const controls = this.closest(".widget-html").previousElementSibling;
const draft = localStorage.getItem(key);
if (draft === kept) localStorage.removeItem(key);
if (controls.dataset.watched) return;
controls.dataset.watched = true;
const box = controls.querySelector("textarea, input");
const options = [...controls.querySelectorAll("button")];
box?.addEventListener("input", () => localStorage.setItem(key, box.value));
// A widget's box keeps every key to itself, even the one that saves the notebook.
box?.addEventListener("keydown", (event) => {
  if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  document.body.dispatchEvent(new KeyboardEvent("keydown", event));
});
for (const option of options) option.addEventListener("click", () => localStorage.setItem(key, option.textContent));
if (draft === null || draft === kept) return;
if (!box) return options.find((option) => option.textContent === draft)?.click();
box.value = box.matches("input") || draft.startsWith(kept) ? draft : `${kept}\n\n${draft}`;
box.dispatchEvent(new Event("input", { bubbles: true }));

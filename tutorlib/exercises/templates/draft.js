// Runs whenever the kernel says what it has kept of the box above. A busy kernel takes in no typing,
// and a restart would lose it, so until then this browser holds it.
const { slot, kept } = this.dataset;
const key = `tutorlib-draft:${slot}`;
const box = this.closest(".widget-html").previousElementSibling.querySelector("textarea, input");
const draft = localStorage.getItem(key);
if (draft === kept) localStorage.removeItem(key);
if (!box.dataset.watched) {
  box.dataset.watched = true;
  box.addEventListener("input", () => localStorage.setItem(key, box.value));
  if (draft !== null && draft !== kept) {
    const replaces = box.matches("input") || draft.startsWith(kept);
    box.value = replaces ? draft : `${kept}\n\n${draft}`;
    box.dispatchEvent(new Event("input", { bubbles: true }));
  }
}

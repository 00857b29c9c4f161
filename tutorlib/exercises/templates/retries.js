// Shows the rows of the questions that this reader missed, and draws one when it is opened.
(() => {
  const card = document.currentScript.previousElementSibling;
  const words = JSON.parse(card.dataset.words);
  const rows = [...card.querySelectorAll("[data-retry]")];
  const missOf = (row) => window.tutorlibQuestions.missOf(row.dataset.retry);

  // After a reset, there is nothing to put right.
  function withdraw(row) {
    Object.assign(row, { hidden: true, open: false });
    row.querySelector(".tq-question")?.remove();
  }

  function redraw() {
    for (const row of rows) {
      const miss = missOf(row);
      if (miss) row.hidden = false; // it stays once cleared, so that its feedback can be read
      else if (window.tutorlibQuestions.stateOf(row.dataset.retry) === "new") withdraw(row);
      const reason = miss ? miss.mistakes.join("; ") || words.unnamed : words.cleared;
      row.querySelector(".tq-reason").textContent = reason;
    }
    card.querySelector(".tq-remark").hidden = rows.some((row) => !row.hidden);
  }

  function draw({ target: row }) {
    if (!row.open || row.querySelector(".tq-question")) return;
    row.insertAdjacentHTML("beforeend", row.querySelector("script").text);
    window.tutorlibQuestions.start(row.querySelector(".tq-question"));
    if (row.querySelector("form").dataset.place === missOf(row)?.place) {
      row.querySelector("[data-action=another]")?.click();
    }
  }

  for (const row of rows) row.addEventListener("toggle", draw);
  for (const type of ["DOMContentLoaded", "pageshow", "storage", "tq-change"]) {
    window.addEventListener(type, redraw);
  }
})();

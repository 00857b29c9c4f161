// What the book's theme leaves undone: signs of scrolling, closing its drawers, search and printing.
(() => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const SCROLLERS = `.bd-article :is(div.math, pre, .pst-scrollable-table-container, .cell_output,
    .cell_output .text_html, .tq-card, .tq-block, .tq-reply)`;

  // A phone shows no scroll bars, and a table cut between two columns looks whole.
  function markScrollers() {
    for (const box of all(".scrolls")) {
      box.classList.remove("scrolls"); // the sign itself alters the measurement
      box.tabIndex = -1;
    }
    for (const box of all(SCROLLERS).filter((each) => each.scrollWidth > each.clientWidth + 2)) {
      box.classList.add("scrolls");
      box.tabIndex = 0;
    }
  }

  addEventListener("load", async () => {
    await window.MathJax?.startup?.promise;
    new ResizeObserver(() => requestAnimationFrame(markScrollers)).observe(all(".bd-article")[0] ?? document.body);
  });

  addEventListener("click", ({ target }) => target.closest("dialog a[href]")?.closest("dialog").close());

  // A result's excerpt is fetched from its page, which a browser refuses on disk.
  document.addEventListener("readystatechange", () => {
    if (location.protocol === "file:") DOCUMENTATION_OPTIONS.SHOW_SEARCH_SUMMARY = false;
  });

  // A call's name, in its own letter case, finds that call's entry first.
  document.addEventListener("readystatechange", () => {
    const name = new URLSearchParams(location.search).get("q")?.trim().replace(/\(\)$/, "");
    if (!name || !window.Scorer) return;
    const bonus = (anchor) =>
      20 * [`#${name}`, `#tl.${name}`].includes(anchor) + 10 * anchor.endsWith(`.${name}`);
    Scorer.score = ([, , anchor, kindOfEntry, score]) => score + (kindOfEntry ? bonus(anchor) : 0);
  });

  addEventListener("beforeprint", () => {
    const page = document.documentElement;
    const theme = page.dataset.theme;
    const folded = all(".bd-article details:not([open], .hide)"); // drawing code stays folded
    page.dataset.theme = "light";
    for (const each of folded) each.open = true;
    const restore = () => {
      page.dataset.theme = theme;
      for (const each of folded) each.open = false;
    };
    addEventListener("afterprint", restore, { once: true });
  });
})();

// Draws the page. The answer and its figures are the program's own words, and nothing here rephrases them.

import { clusterPages } from "./cluster_pages.js";
import { capitalised, data } from "./data.js";
import { el, fill, list, section, soft } from "./dom.js";
import { filter } from "./filter.js";
import { paintGraphs } from "./graphs.js";
import { sortable } from "./table.js";
import { timedPages } from "./timed_pages.js";
import { view } from "./view.js";

/** @param {string[][]} rows The headings first. */
function mainFigures([headings, ...rows]) {
  const tile = (/** @type {string[]} */ [title, value, range]) =>
    el("div", {}, el("small", {}, title), el("b", {}, value), el("small", {}, range));
  if (headings[1] === "Value") return el("div", { class: "figures" }, rows.map(tile));
  const titles = headings.map(
    (each, i) =>
      (each === each.toUpperCase() ? capitalised(each.toLowerCase()) : each) || (i === 0 ? "Figure" : "Range"),
  );
  return sortable("figures", titles, () => [...rows], 50);
}

function drawPage() {
  const { result, words } = data;
  const pictures = { ...clusterPages, ...timedPages }[result.kind](result);
  const untold = result.warnings.filter((warning) => !result.risks?.some((risk) => risk.message === warning));
  const page = document.getElementById("page") ?? document.body;
  fill(page, [
    el(
      "div",
      { id: "headlines" },
      words.headlines.slice(1).map((line) => el("p", {}, line)),
    ),
    result.notChecked.length > 0 &&
      section("Not checked", list(result.notChecked.map((each) => `${each.object}: ${each.reason}`))),
    words.table && mainFigures(words.table),
    words.notes.map((line) => soft(line)),
    filter.isUsed() && filter.input,
    pictures,
    untold.length > 0 && section("Warnings", list(untold)),
    el("footer", {}, soft(words.scope, result.kind !== "Packing" && ` Prices from the ${result.priceSource}.`)),
  ]);
  filter.set(view.get("filter"));
  paintGraphs();
  page.dataset.drawn = result.kind;
}

function setPrinting(isPrinting) {
  view.isPrinting = isPrinting;
  document.documentElement.classList.toggle("paper", isPrinting);
  filter.redraw();
  for (const details of document.querySelectorAll(".stop details")) details.toggleAttribute("open", true);
  paintGraphs();
}

drawPage();
addEventListener("resize", paintGraphs);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", paintGraphs);
addEventListener("beforeprint", () => setPrinting(true));
addEventListener("afterprint", () => setPrinting(false));

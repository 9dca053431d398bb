// Every word of the query must occur in a thing's text. A word that is a whole name matches only that name.

import { number } from "./data.js";
import { button, el, fill, soft } from "./dom.js";
import { view } from "./view.js";

const knownNames = new Set();
/** @type {(() => void)[]} */
const redraws = [];
/** @type {((text: string) => boolean)[]} */
let matchers = [];

function matcherOf(word) {
  if (!knownNames.has(word)) return (text) => text.includes(word);
  const alone = new RegExp(`(?<![\\w.-])${word.replace(/[^\w\s]/g, "\\$&")}(?![\\w/-]|\\.\\w)`);
  return (text) => text.includes(word) && alone.test(text);
}

export const filter = {
  input: el("input", {
    id: "filter",
    type: "search",
    placeholder: "Filter: workload, node, zone, reason",
    "aria-label": "Filter",
    input: (event) => filter.set(event.target.value),
  }),
  isSet: () => matchers.length > 0,
  isUsed: () => redraws.length > 0,
  passes: (text) => matchers.every((matches) => matches(text)),
  /** Whether some word of the query is about a text. */
  names: (text) => matchers.some((matches) => matches(text.toLowerCase())),

  /** @param {string} query */
  set(query) {
    this.input.value = query;
    view.set("filter", query);
    matchers = query.toLowerCase().split(/\s+/).filter(Boolean).map(matcherOf);
    this.redraw();
  },
  redraw() {
    for (const redraw of redraws) redraw();
  },

  /** Notes names, each also without its namespace, and returns the text to search. */
  index(...texts) {
    const parts = texts.flat(9).filter((each) => typeof each === "string");
    for (const part of parts.filter((each) => !each.includes(" ")).map((each) => each.toLowerCase()))
      knownNames.add(part).add(part.slice(part.indexOf("/") + 1));
    return parts.join("\n").toLowerCase();
  },

  /** An element that is drawn whenever the query changes. */
  live(draw) {
    const holder = el("div");
    redraws.push(() => fill(holder, draw()));
    return holder;
  },
};

/** A button that filters for some names. */
export function pick(label, query = label) {
  return button(
    label,
    () => {
      filter.set(query);
      filter.input.focus({ preventScroll: true });
    },
    { class: "link" },
  );
}

/** The first so many of some items, and a button for more. */
export function firstOf(items, draw, limit) {
  const holder = el("div", { tabindex: -1 });
  const show = (count) => {
    const more = () => show(count * 4).focus({ preventScroll: true });
    const rest = items.length - count;
    return fill(holder, [
      draw(items.slice(0, count)),
      rest > 0 && soft(`And ${number(rest)} more. `, button("Show more", more)),
    ]);
  };
  return items.length === 0 ? soft("Nothing here matches.") : show(view.isPrinting ? Math.max(limit, 200) : limit);
}

/** The first of the items that pass the filter. */
export function some(items, textsOf, draw, limit = 25) {
  const texts = items.map((item) => filter.index(textsOf(item)));
  return filter.live(() =>
    firstOf(
      items.filter((_, i) => filter.passes(texts[i])),
      draw,
      limit,
    ),
  );
}

// Tables that sort by any column. On a narrow screen each row is a card.

import { most, sum } from "./data.js";
import { button, el, fill } from "./dom.js";
import { filter, firstOf } from "./filter.js";
import { view } from "./view.js";

/** A cell that shows one thing, and is sorted and searched by another. */
export const cell = (key, draw) => ({ key, draw });
/** A cell for an amount. */
export const amount = (value, write) => cell(value, () => (value === null ? "" : write(value)));

/** A text that starts with an amount or a duration is sorted by that. */
function keyOf(value) {
  const key = value?.draw ? value.key : value;
  if (typeof key !== "string") return key;
  const units = { d: 86400, h: 3600, m: 60, s: 1, ms: 0.001 };
  const lasting = /^~?(\d[\d.]* ?(ms|[dhms]))+( |$)/.exec(key)?.[0].matchAll(/([\d.]+) ?(ms|[dhms])/g);
  if (lasting) return [...lasting].reduce((total, [, count, unit]) => total + Number(count) * units[unit], 0);
  const figure = /^[~+]?(-?)(?:\$|CNY )?(\d[\d,]*\.?\d*)%?( \(|$)/.exec(key);
  return figure ? Number(figure[1] + figure[2].replaceAll(",", "")) : key;
}

/** In characters. A table whose longest words need more becomes cards on a narrow screen. */
const phoneWidth = 44;

function widthOf(rows) {
  const longestWord = (value) => most(`${value?.draw ? value.key : value}`.split(" ").map((word) => word.length));
  const widthIn = (column) =>
    most(rows.map((row) => (typeof row[column]?.key === "number" ? 9 : longestWord(row[column]))));
  return sum(
    rows[0].map((_, column) => widthIn(column) + 1),
    (width) => width,
  );
}

const collator = new Intl.Collator("en", { numeric: true });
const order = (a, b) => (typeof a === "number" && typeof b === "number" ? a - b : collator.compare(`${a}`, `${b}`));

/**
 * `name` stands for the table in the address. A cell is a text, a number, or made by `cell`.
 * @param {string} name
 * @param {string[]} headings
 * @param {() => any[][]} rowsNow
 */
export function sortable(name, headings, rowsNow, limit = 25) {
  const holder = el("div");
  const draw = () => {
    const rows = rowsNow();
    const sorted = Number(view.get(`sort-${name}`));
    const column = Math.abs(sorted) - 1;
    if (column in headings) rows.sort((a, b) => Math.sign(sorted) * order(keyOf(a[column]), keyOf(b[column])));
    const styles = headings.map((_, i) =>
      rows.slice(0, 5).some((row) => typeof keyOf(row[i]) === "number") ? "amount" : "",
    );
    const heading = (title, i) => {
      const sort = () => {
        const first = styles[i] ? -(i + 1) : i + 1;
        view.set(`sort-${name}`, `${sorted === first ? -first : first}`);
        draw().querySelectorAll("th")[i].querySelector("button")?.focus();
      };
      const direction = i === column ? { "aria-sort": sorted > 0 ? "ascending" : "descending" } : {};
      return el("th", { class: styles[i], scope: "col", ...direction }, button(title, sort));
    };
    const content = (value, i) =>
      el("td", { class: styles[i], "data-label": headings[i] }, value?.draw ? value.draw() : value);
    const body = (shown) =>
      el(
        "tbody",
        {},
        shown.map((row) => el("tr", {}, row.map(content))),
      );
    const head = () => el("thead", {}, el("tr", {}, headings.map(heading)));
    const style = widthOf([headings, ...rows.slice(0, 50)]) > phoneWidth ? "wide" : "";
    return fill(
      holder,
      firstOf(rows, (shown) => el("table", { class: style }, head(), body(shown)), limit),
    );
  };
  return draw();
}

/** A table that the filter searches. */
export function table(name, headings, rows) {
  const texts = rows.map((row) => filter.index(row.map((value) => (value?.draw ? value.key : value))));
  return (
    rows.length > 0 && filter.live(() => sortable(name, headings, () => rows.filter((_, i) => filter.passes(texts[i]))))
  );
}

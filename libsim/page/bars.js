// Amounts as bars beside their text, and the parts of a bill.

import { money, monthly, most } from "./data.js";
import { el, section } from "./dom.js";
import { some } from "./filter.js";
import { amount, table } from "./table.js";

/**
 * With a `bound`, what lies above that is hatched.
 * @param {{label: any, value: number, note: any, bound?: number, style?: string, detail?: string}[]} rows
 */
export function bars(rows, longest = most(rows.map((row) => row.value))) {
  const part = (length, style) => length > 0 && el("i", { class: style, style: `width:${(100 * length) / longest}%` });
  const row = ({ label, value, note, bound = value, style = "w0", detail = "" }) =>
    el(
      "div",
      {},
      el("span", {}, label),
      el("span", { class: "bar" }, part(Math.min(bound, value), style), part(value - bound, "w1")),
      el("span", {}, note),
      detail !== "" && el("small", { class: "soft" }, detail),
    );
  return el("div", { class: "bars" }, rows.map(row));
}

/** Bars that the filter searches, on one scale. */
export const searchedBars = (rows, textsOf = (row) => row.label) =>
  some(rows, textsOf, (shown) => bars(shown, most(rows.map((row) => row.value))));

export const swatch = (style, text) => el("span", {}, el("i", { class: style }), text);

export function costAgainstBound(rows) {
  const legend = el(
    "div",
    { class: "legend" },
    swatch("w0", "the proven bound: nothing costs less"),
    swatch("w1", "above it"),
  );
  return rows.length > 0 && section("Cost against the bound", legend, bars(rows));
}

const partTitles = {
  instances: "Instances",
  volumes: "Volumes",
  controlPlane: "Control plane",
  autoMode: "Auto Mode",
  commitments: "Commitments",
  reservations: "Capacity reservations",
  overlays: "Beyond the NodeOverlays' prices",
};

export function partBars(parts, write = money, titles = {}) {
  const row = ([name, value]) => ({ label: titles[name] ?? partTitles[name], value, note: write(value) });
  return bars(
    Object.entries(parts)
      .filter(([, value]) => value !== 0)
      .map(row),
  );
}

export function billChange({ before, after }) {
  const parts = Object.keys(after.parts).filter((name) => before.parts[name] !== 0 || after.parts[name] !== 0);
  const row = (title, ...costs) => [title, ...costs.map((cost) => amount(cost, monthly))];
  return section(
    after.isEstimate ? "The whole bill, estimated" : "The whole bill",
    table(
      "bill",
      ["Part", "Before", "After"],
      [
        ...parts.map((name) => row(partTitles[name], before.parts[name], after.parts[name])),
        row("Total", before.hourlyCost, after.hourlyCost),
      ],
    ),
  );
}

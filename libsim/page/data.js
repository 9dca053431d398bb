// What the program has put in the page, and how its amounts are written. docs/output.md describes `result`.

/**
 * @typedef {{scope: string, headlines: string[], table: string[][] | null, notes: string[]}} Words
 * @typedef {[workload: number, pods: number, millicores: number, mebibytes: number, names?: string[]]} Load
 * @typedef {{name: string, pool: string, instanceType: string, zone: string, capacityType: string,
 *   hourlyPrice: number, isNew: boolean, cpu: number, memory: number, loads: Load[]}} Box
 * @typedef {{workloads: string[], nodes: Box[],
 *   disks: [claim: string, zone: string, workload: number, isStranded: boolean][]}} Scene
 * @typedef {{values: [least: number, mean: number, most: number][], seeds: [number, number][] | null,
 *   causes: string[]}} Level
 * @typedef {{at: number, until: number, text: string, isFault: boolean}} Mark
 * @typedef {{at: number[], nodes: Level, pendingPods: Level, hourlyCost: Level, marks: Mark[]}} Run
 */

/**
 * @type {{result: any, words: Words, scene: Scene | null, before: Scene | null, runs: Run[],
 *   observedNodes: number[], causeWords: any[], advice: string, caveats: string[]}}
 */
export const data = JSON.parse(document.getElementById("data")?.textContent ?? "");

const plain = new Intl.NumberFormat("en-US", { maximumFractionDigits: 2 });
const [fine, coarse, whole] = [4, 2, 0].map((digits) => {
  const decimals = { minimumFractionDigits: digits, maximumFractionDigits: digits };
  return new Intl.NumberFormat("en-US", { style: "currency", currency: data.result.currency, ...decimals });
});

export const number = (value) => plain.format(value);
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const share = (part, all) => (all > 0 ? `${Math.round((100 * part) / all)}%` : "");
export const money = (amount) => (amount === 0 ? whole : Math.abs(amount) < 10 ? fine : coarse).format(amount);
export const hourly = (amount) => `${money(amount)}/h`;
export const monthly = (hourlyCost) => `${whole.format(730 * hourlyCost)} a month`;
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** Its two largest units, as in 2h5m. */
export function span(seconds) {
  let left = Math.round(seconds);
  const parts = Object.entries({ d: 86400, h: 3600, m: 60, s: 1 }).flatMap(([unit, size]) => {
    const count = Math.floor(left / size);
    left %= size;
    return count > 0 ? [count + unit] : [];
  });
  return parts.slice(0, 2).join("") || "0s";
}

export const sum = (items, value) => items.reduce((total, item) => total + value(item), 0);
export const most = (values) => values.reduce((a, b) => Math.max(a, b), 0);

/**
 * @template Item, Key
 * @param {Item[]} items
 * @param {(item: Item) => Key} keyOf
 */
export function groupBy(items, keyOf) {
  /** @type {Map<Key, Item[]>} */
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key)?.push(item);
  }
  return groups;
}

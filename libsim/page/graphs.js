// What all charts share. They are drawn by dygraphs, which is given no text from the inputs, as it writes HTML.

import { el } from "./dom.js";
import { view } from "./view.js";

/** @type {(() => void)[]} */
const painters = [];

/** A colour of the style sheet, as it is now. */
export const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

/** Chromium would print what was just drawn as vectors, and clip the lines away. */
function rasterise(canvas) {
  const pixels = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  canvas.width = pixels.width;
  canvas.getContext("2d").putImageData(pixels, 0, 0);
}

/** Draws every chart anew, for the present width and colours. */
export function paintGraphs() {
  for (const paint of painters) paint();
}

/**
 * A holder that the arrow keys, Home and End move through.
 * @param {{label: string, rows: any[], options: () => object, select: (row: number) => void,
 *   drawn?: (graph: any) => void, keys?: Record<string, (row: number) => void>}} chart
 */
export function graphOf({ label, rows, options, select, drawn = () => {}, keys = {} }) {
  let graph;
  let row = 0;
  const move = (to) => {
    row = Math.min(Math.max(to, 0), rows.length - 1);
    graph.setSelection(row);
    select(row);
  };
  const touch = (event) => {
    const at = graph.toDataXCoord(event.clientX - holder.getBoundingClientRect().left);
    move(rows.reduce((best, each, i) => (Math.abs(each[0] - at) < Math.abs(rows[best][0] - at) ? i : best), 0));
  };
  const keydown = (event) => {
    const step = event.shiftKey ? 20 : 1;
    const to = { ArrowLeft: row - step, ArrowRight: row + step, Home: 0, End: rows.length }[event.key];
    if (to === undefined && !(event.key in keys)) return;
    event.preventDefault();
    if (to === undefined) keys[event.key](row);
    else move(to);
  };
  const holder = el("div", {
    class: "graph",
    tabindex: 0,
    role: "group",
    "aria-label": label,
    keydown,
    pointerdown: touch,
    pointermove: touch,
  });
  painters.push(() => {
    graph?.destroy();
    const looks = {
      legend: "never",
      gridLineColor: colour("grid"),
      axisLineColor: colour("rule"),
      axisLabelFontSize: 12,
    };
    const size = {
      width: holder.clientWidth,
      height: holder.clientHeight,
      resizable: "no",
      pixelRatio: view.isPrinting ? 3 : devicePixelRatio,
    };
    graph = new Dygraph(holder.appendChild(el("div")), rows, { ...looks, ...size, drawCallback: drawn, ...options() });
    holder.replaceChildren(holder.lastChild ?? "");
    if (view.isPrinting) holder.querySelectorAll("canvas").forEach(rasterise);
  });
  return { holder, update: (changes) => graph.updateOptions(changes) };
}

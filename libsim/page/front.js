// The options of a search, as points of cost against something else.

import { money, most } from "./data.js";
import { el, fill } from "./dom.js";
import { colour, graphOf } from "./graphs.js";

const overlap = (a, b) =>
  Math.abs(a.x - b.x) < (a.width + b.width) / 2 && Math.abs(a.y - b.y) < (a.height + b.height) / 2;

/** Dots that touch share a label, which goes on the side where it covers the fewest dots and labels. */
function labelsOf(dots, right) {
  const groups = [];
  for (const dot of dots) {
    const near = groups.find(([first]) => Math.hypot(first.x - dot.x, first.y - dot.y) < 10);
    if (near) near.push(dot);
    else groups.push([dot]);
  }
  const taken = dots.map(({ x, y }) => ({ x, y, width: 9, height: 9 }));
  return groups.map((group) => {
    const text = group.map((dot) => dot.name).join(", ");
    const [width, height] = [7 * text.length, 14];
    const [xs, ys] = [group.map((dot) => dot.x), group.map((dot) => dot.y)];
    const sides = [
      { x: xs[0], y: Math.min(...ys) - 13 },
      { x: most(xs) + width / 2 + 8, y: ys[0] },
      { x: xs[0], y: most(ys) + 13 },
      { x: Math.min(...xs) - width / 2 - 8, y: ys[0] },
    ].map((side) => ({ x: Math.min(side.x, right - width / 2), y: side.y, width, height }));
    const covered = (side) => taken.filter((other) => overlap(side, other)).length;
    const best = sides.reduce((a, b) => (covered(b) < covered(a) ? b : a));
    taken.push(best);
    return el("span", { class: "peak", style: `left:${best.x}px;top:${best.y}px;translate:-50% -50%` }, text);
  });
}

/** `all` is today's settings and then the options. The axis has its ticks at round numbers of `unit`. */
export function frontChart(all, figure, title, write, unit = 1) {
  const points = all.map((each, place) => ({ ...each, place })).sort((a, b) => a.summary[figure] - b.summary[figure]);
  const rows = points.map(({ summary, place }) => [
    summary[figure] / unit,
    place === 0 ? summary.cost : null,
    place === 0 ? null : summary.cost,
  ]);
  const costs = all.map((each) => each.summary.cost);
  const margin = (most(costs) - Math.min(...costs)) * 0.2 || most(costs) * 0.1;
  const reading = el("p", { class: "reading soft", role: "status" });
  const labels = el("div", { "aria-hidden": "true" });
  const name = (place) => (place === 0 ? "Today" : `Option ${place}`);
  const { holder } = graphOf({
    label: `Cost against ${title.toLowerCase()}. Arrow keys read each option.`,
    rows,
    select: (row) =>
      fill(
        reading,
        `${name(points[row].place)}: ${money(points[row].summary.cost)}, ${write(points[row].summary[figure])}`,
      ),
    options: () => ({
      labels: ["x", "today", "options"],
      colors: [colour("w5"), colour("w0")],
      strokeWidth: 0,
      drawPoints: true,
      pointSize: 4,
      highlightCircleSize: 6,
      xRangePad: 30,
      interactionModel: {},
      valueRange: [Math.max(Math.min(...costs) - margin, 0), most(costs) + margin],
      axes: {
        x: {
          axisLabelFormatter: (value) => (value < 0 || (value * unit) % 1 ? "" : write(value * unit)),
          pixelsPerLabel: 70,
        },
        y: { axisLabelFormatter: money, axisLabelWidth: 58 },
      },
    }),
    drawn: (graph) => {
      const dots = all.map(({ summary }, place) => {
        const [x, y] = graph.toDomCoords(summary[figure] / unit, summary.cost);
        return { x, y, name: place || "today" };
      });
      fill(labels, labelsOf(dots, holder.clientWidth));
    },
  });
  return el(
    "figure",
    { class: "front" },
    el("figcaption", {}, el("b", {}, `Cost against ${title.toLowerCase()}`)),
    el("div", { class: "plot" }, holder, labels),
    reading,
  );
}

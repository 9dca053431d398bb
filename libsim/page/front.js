// The options of a search, as points of cost against something else.

import { money, most } from "./data.js";
import { el, fill } from "./dom.js";
import { colour, graphOf } from "./graphs.js";

/** `all` is today's settings and then the options. */
export function frontChart(all, figure, title, write) {
  const points = all.map((each, place) => ({ ...each, place })).sort((a, b) => a.summary[figure] - b.summary[figure]);
  const rows = points.map(({ summary, place }) => [
    summary[figure],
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
      fill(reading, `${name(points[row].place)}: ${money(points[row].summary.cost)}, ${write(rows[row][0])}`),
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
        x: { axisLabelFormatter: (value) => (value < 0 || value % 1 ? "" : write(value)), pixelsPerLabel: 70 },
        y: { axisLabelFormatter: money, axisLabelWidth: 58 },
      },
    }),
    // A label that would cover an earlier one is left out.
    drawn: (graph) => {
      const taken = [];
      fill(
        labels,
        all.map(({ summary }, place) => {
          const [x, y] = graph.toDomCoords(summary[figure], summary.cost);
          if (taken.some((other) => Math.abs(other.x - x) < other.width && Math.abs(other.y - y) < 14)) return null;
          taken.push({ x, y, width: place === 0 ? 30 : 16 });
          return el(
            "span",
            { class: "peak", style: `left:${x}px;top:${y - 5}px;translate:-50% -100%` },
            place || "today",
          );
        }),
      );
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

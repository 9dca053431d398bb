// Levels over time, with the scenario's events and faults on the time axis. All charts share one zoom.

import { swatch } from "./bars.js";
import { money, most, number, span } from "./data.js";
import { button, el, fill, section, soft } from "./dom.js";
import { firstOf } from "./filter.js";
import { colour, graphOf } from "./graphs.js";
import { view } from "./view.js";

/** @typedef {import("./data.js").Run & {name?: string}} NamedRun */

const levels = [
  { name: "nodes", title: "Nodes", write: number, least: 1 },
  { name: "hourlyCost", title: "Cost an hour", write: money, least: 0.001 },
  { name: "pendingPods", title: "Pods waiting for a node", write: number, least: 1 },
];
const dashes = [undefined, [7, 4], [2, 3], [10, 3, 2, 3]];
const clockSteps = [
  1, 5, 15, 30, 60, 120, 300, 600, 1800, 3600, 7200, 14400, 21600, 43200, 86400, 172800, 604800, 2592000,
];

function clockTicks(from, to, pixels) {
  const least = ((to - from) * 64) / pixels;
  const step = clockSteps.find((each) => each >= least) ?? Math.ceil(least / 2592000) * 2592000;
  const first = Math.ceil(from / step);
  const tick = (_, i) => ({ v: (first + i) * step, label: span((first + i) * step) });
  return Array.from({ length: Math.floor(to / step) - first + 1 }, tick);
}

/** The sample of a run whose interval has that time, or -1. */
const sampleAt = (run, time) => run.at.findIndex((at) => at >= time);

class TimeCharts {
  /** @param {NamedRun[]} runs */
  constructor(runs) {
    this.runs = runs;
    this.times = [...new Set(runs.flatMap((run) => run.at))].sort((a, b) => a - b);
    this.end = this.times.at(-1) || 1;
    const marks = new Map(runs.flatMap((run) => run.marks).map((mark) => [`${mark.at} ${mark.text}`, mark]));
    this.marks = [...marks.values()].sort((a, b) => a.at - b.at);
    this.axis = el("div", { class: "marks", "aria-hidden": "true" });
    this.shown = el("span", { class: "soft", role: "status" });
    this.charts = [];
  }

  window() {
    const [from, to] = view.get("zoom").split("-").map(Number);
    return from >= 0 && to > from && to <= this.end ? [from, to] : [0, this.end];
  }

  zoom(from, to) {
    const length = Math.min(Math.max(to - from, 4), this.end);
    const start = Math.round(Math.min(Math.max(from, 0), this.end - length));
    view.set("zoom", length < this.end ? `${start}-${Math.floor(start + length)}` : "");
    for (const chart of this.charts) chart.update({ dateWindow: this.window() });
  }

  zoomBy(factor, around = (this.window()[0] + this.window()[1]) / 2) {
    const half = ((this.window()[1] - this.window()[0]) * factor) / 2;
    this.zoom(around - half, around + half);
  }

  pan(direction) {
    const [from, to] = this.window();
    this.zoom(from + (direction * (to - from)) / 2, to + (direction * (to - from)) / 2);
  }

  /** Marks that would touch share one label. */
  drawMarks(graph) {
    const [from, to] = this.window();
    const groups = [];
    for (const [place, mark] of this.marks.entries()) {
      if (mark.at < from || mark.at > to) continue;
      const x = Math.min(graph.toDomXCoord(mark.at), this.axis.clientWidth - 26);
      if (groups.length === 0 || x - groups.at(-1).x > 56) groups.push({ x, places: [] });
      groups.at(-1).places.push(place + 1);
    }
    const label = (places) => (places.length > 1 ? `${places[0]}–${places.at(-1)}` : places[0]);
    fill(
      this.axis,
      groups.map(({ x, places }) => el("b", { style: `left:${x}px` }, label(places))),
    );
    fill(this.shown, `${span(from)} to ${span(to)}`);
  }

  shade(context, area, graph) {
    for (const { at, until, isFault } of this.marks) {
      context.fillStyle = colour(isFault && until > at ? "shade" : "rule");
      const x = graph.toDomXCoord(at);
      context.fillRect(x, area.y, Math.max(graph.toDomXCoord(until) - x, 1), area.h);
    }
  }

  reading({ name, write }, row) {
    const [from, to] = [this.times[row - 1] ?? 0, this.times[row]];
    const values = this.runs.map((run) => {
      const place = sampleAt(run, to);
      const level = run[name];
      if (place < 0 || !level) return "";
      const [least, mean, peak] = level.values[place].map((value) => write(value));
      const value = least === peak ? peak : `${least} to ${peak}, with a mean of ${mean}`;
      return `${run.name ? `${run.name}: ` : ""}${value}${level.causes[place] ? ` (${level.causes[place]})` : ""}`;
    });
    const marks = this.marks.filter((mark) => mark.at <= to && mark.until >= from).slice(0, 3);
    return `At ${span(to)}: ${[...values, ...marks.map((mark) => mark.text)].filter(Boolean).join("; ")}`;
  }

  chart(level) {
    const { name, title, write, least } = level;
    const runs = this.runs.filter((run) => run[name]);
    const seeds = runs.length === 1 && runs[0][name].seeds;
    // A sample stands for the interval that ends at it, and a step is drawn from its start.
    const valuesAt = (time) => [
      ...runs.map((run) => run[name].values[sampleAt(run, time)] ?? null),
      ...runs.map((run) => run[name].values[sampleAt(run, time)]?.map((_, __, each) => each[2]) ?? null),
      ...(seeds ? seeds[sampleAt(runs[0], time)].map((value) => [value, value, value]) : []),
    ];
    const rows = this.times.map((time, i) => [this.times[i - 1] ?? 0, ...valuesAt(time)]);
    rows.push([this.end, ...valuesAt(this.end)]);
    const peaks = runs.map((run) => most(run[name].values.map((each) => each[2])));
    const highest = most([...peaks, ...(seeds ? seeds.map((each) => each[1]) : []), least]);
    const peakRow = rows.findIndex((row) => runs.some((_, i) => row[i + 1]?.[2] === most(peaks)));
    const reading = el("p", { class: "reading soft", role: "status" });
    const flag = el("span", { class: "peak" }, `▼ ${write(most(peaks))}`);
    // Each run has its mean and then a thin line at its most, so that a brief peak is seen. The seeds' range comes last.
    const looks = (i) => {
      if (i >= 2 * runs.length) return { color: colour("soft"), strokeWidth: 0.75, strokePattern: [2, 2] };
      const own = colour(`w${(i % runs.length) % 7}`);
      return i < runs.length ? { color: own, strokePattern: dashes[i % 4] } : { color: own, strokeWidth: 0.6 };
    };
    const labels = rows[0].map((_, i) => `s${i}`);
    const made = graphOf({
      label: `${title} over time, with a peak of ${write(most(peaks))}. Arrow keys read values; + and - zoom.`,
      rows,
      select: (row) => fill(reading, this.reading(level, Math.min(row, this.times.length - 1))),
      keys: { "+": (row) => this.zoomBy(0.5, this.times[row]), "-": () => this.zoomBy(2) },
      options: () => ({
        labels,
        series: Object.fromEntries(labels.slice(1).map((label, i) => [label, looks(i)])),
        customBars: true,
        stepPlot: true,
        strokeWidth: 2,
        fillAlpha: 0.3,
        valueRange: [0, highest * 1.25],
        dateWindow: this.window(),
        axes: {
          x: { ticker: clockTicks, drawGrid: false },
          y: {
            axisLabelFormatter: (value) => (write === number && value % 1 ? "" : write(value)),
            axisLabelWidth: 58,
            pixelsPerLabel: 28,
          },
        },
        zoomCallback: (from, to) => this.zoom(from, to),
        underlayCallback: (context, area, graph) => this.shade(context, area, graph),
      }),
      drawn: (graph) => {
        const [x, y] = graph.toDomCoords(rows[peakRow][0], most(peaks));
        flag.hidden = most(peaks) === 0 || x < 50 || x > made.holder.clientWidth;
        const isLate = x > made.holder.clientWidth - 80;
        fill(flag, isLate ? `${write(most(peaks))} ▼` : `▼ ${write(most(peaks))}`);
        flag.style.cssText = `left:${x}px;top:${y}px;translate:${isLate ? "calc(6px - 100%)" : "-6px"} -100%`;
        if (level === levels[0]) this.drawMarks(graph);
      },
    });
    this.charts.push(made);
    return el(
      "figure",
      { "data-level": name, "data-peak": most(peaks) },
      el("figcaption", {}, el("b", {}, title), el("small", {}, ` with a peak of ${write(most(peaks))}`)),
      el("div", { class: "plot" }, made.holder, flag),
      level === levels[0] && this.marks.length > 0 && this.axis,
      reading,
    );
  }

  draw(title) {
    const named = this.runs.length > 1 && this.runs.map((run, i) => swatch(`line l${i % 4} c${i % 7}`, run.name));
    const legend = [
      named || swatch("line c0", "mean"),
      swatch("band", "least to most in each interval"),
      this.runs.filter((run) => run.hourlyCost).length === 1 &&
        this.runs[0].nodes.seeds &&
        swatch("line seeds", "range over the seeds"),
      this.marks.some((mark) => mark.until > mark.at) && swatch("fault", "fault"),
    ];
    const lasting = ({ at, until }) => (until > at ? `${span(at)} to ${span(until)}` : span(at));
    const item = (mark) => el("li", {}, `${lasting(mark)}: ${mark.text}`);
    return section(
      title,
      el("div", { class: "legend" }, legend),
      el(
        "div",
        { class: "controls" },
        button("Zoom in", () => this.zoomBy(0.5)),
        button("Zoom out", () => this.zoomBy(2)),
        button("Earlier", () => this.pan(-1)),
        button("Later", () => this.pan(1)),
        this.shown,
      ),
      levels.map((level) => this.chart(level)),
      this.marks.length > 0 && [
        soft("Events and faults, by their numbers under the first chart:"),
        firstOf(this.marks, (shown) => el("ol", {}, shown.map(item)), 12),
      ],
    );
  }
}

/** @param {NamedRun[]} runs */
export const overTime = (runs, title = "Over time") =>
  runs.some((run) => run.at.length > 1) && new TimeCharts(runs).draw(title);

// Bars, and lines over time.

/** A row is {label, value, note}. With a `bound`, what lies above that is hatched. */
function bars(rows) {
  const longest = most(rows.map((row) => row.value)) || 1;
  const part = (length, style) => length > 0 && el("i", { class: style, style: `width:${(100 * length) / longest}%` });
  return el("div", { class: "bars" }, rows.map(({ label, value, note, bound = value }) =>
    el("div", {}, el("span", {}, label), el("span", { class: "bar" }, part(Math.min(bound, value), "w0"), part(value - bound, "w1")),
      el("span", {}, note))));
}

const swatch = (style, text) => el("span", {}, el("i", { class: style }), text);

/** A row is {label, value, bound}, and `write` words an amount. */
function costAgainstBound(rows, write) {
  const above = ({ value, bound }) => (bound > 0 && value > bound ? `, at most ${percent(value / bound - 1)} above` : "");
  return section("Cost against the bound",
    el("div", { class: "legend" }, swatch("w0", "the proven bound: nothing costs less"), swatch("w1", "above it")),
    some(rows, (row) => row.label, (shown) => bars(shown.map((row) => ({ ...row, note: write(row.value) + above(row) + (row.remark ?? "") })))));
}

const dashes = ["", "7 4", "2 3", "10 3 2 3", "14 4", "4 4", "1 6"];
const stroke = (place) => ({ class: "line", stroke: `var(--w${place % 7})`, "stroke-dasharray": dashes[place % 7] });

/** The least of some round steps that covers a length in so many ticks. */
function roundStep(length, ticks, steps) {
  const least = length / ticks;
  const power = 10 ** Math.floor(Math.log10(least));
  return (steps ?? []).find((step) => step >= least) ?? power * [1, 2, 5, 10].find((step) => step * power >= least);
}

function ticksTo(end, step) {
  return Array.from({ length: Math.floor(end / step + 1e-9) + 1 }, (_, i) => i * step);
}

const clockSteps = [1, 5, 15, 60, 120, 300, 600, 1800, 3600, 7200, 14400, 21600, 86400, 604800, 2592000];

/** One column of each run's series. A run is {name, series}, and a fault {name, from, to}. */
function timeChart({ title, column, write, least }, runs, faults) {
  const [width, height, left, top, bottom] = [1100, 150, 64, 18, 20];
  const end = most(runs.map((run) => run.series.at.at(-1))) || 1;
  const highest = Math.max(most(runs.map((run) => most(run.series[column]))), least);
  const rise = roundStep(highest, 3);
  const ceiling = Math.ceil(highest / rise) * rise;
  const x = (at) => left + ((width - left - 20) * Math.min(at, end)) / end;
  const y = (value) => height - bottom - ((height - top - bottom) * value) / ceiling;
  const steps = ({ at, [column]: values }) => at.map((time, i) => (i === 0 ? `M${x(time)} ${y(values[0])}` : `H${x(time).toFixed(1)}V${y(values[i]).toFixed(1)}`)).join("");

  const reading = el("div", { class: "reading soft" });
  const read = (event) => {
    const box = event.currentTarget.getBoundingClientRect();
    const at = Math.min(Math.max((((event.clientX - box.left) / box.width) * width - left) / (x(end) - left), 0), 1) * end;
    const values = runs.map(({ name, series }) => `${name ? name + " " : ""}${write(series[column][series.at.findLastIndex((time) => time <= at)] ?? 0)}`);
    reading.textContent = `At ${span(at)}: ${values.join(", ")}`;
  };
  const shade = ({ name, from, to }, place) => [
    shape("rect", { class: "fault", x: x(from), y: top, width: Math.max(x(to ?? end) - x(from), 1), height: height - top - bottom }, shape("title", {}, name)),
    shape("text", { x: x(from), y: top - 5 }, place + 1),
  ];
  return el("div", {}, el("h3", {}, title),
    shape("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": `${title} over time`, pointermove: read },
      faults.map(shade),
      ticksTo(ceiling, rise).map((value) => [
        shape("line", { class: "axis", x1: left, x2: x(end), y1: y(value), y2: y(value) }),
        shape("text", { x: left - 6, y: y(value) + 4, "text-anchor": "end" }, write(value))]),
      ticksTo(end, roundStep(end, 10, clockSteps)).map((at) => shape("text", { x: x(at), y: height - 4, "text-anchor": "middle" }, span(at))),
      runs.map((run, place) => shape("path", { ...stroke(place), d: steps(run.series) }))),
    reading);
}

function overTime(runs, faults = []) {
  const key = (run, place) => el("span", {}, shape("svg", { viewBox: "0 0 32 8" }, shape("path", { ...stroke(place), d: "M0 4H32" })), run.name);
  const lasting = ({ from, to }) => (to === from ? `at ${span(from)}` : `from ${span(from)} to ${to === null ? "the end" : span(to)}`);
  const named = faults.slice(0, 20);
  return section("Over time",
    el("div", { class: "legend" }, runs.length > 1 && runs.map(key), named.map((fault, place) => el("span", {}, el("b", {}, place + 1), `${fault.name}, ${lasting(fault)}`))),
    [{ title: "Cost an hour", column: "hourlyCost", write: dollars, least: 0.01 },
      { title: "Nodes", column: "nodes", write: number, least: 3 },
      { title: "Pods waiting for a node", column: "pendingPods", write: number, least: 3 }].map((chart) => timeChart(chart, runs, faults)));
}

// The pages of results that are about a stretch of time.

import { bars, billChange, partBars } from "./bars.js";
import { capitalised, data, monthly, most, number, span } from "./data.js";
import { copyable, el, section } from "./dom.js";
import { some } from "./filter.js";
import { frontChart } from "./front.js";
import { overTime } from "./over_time.js";
import { commands, pendingPods, sentences } from "./pending.js";
import { amount, cell, table } from "./table.js";

function expectations(checks) {
  const verdict = ({ met }) => cell(`${met}`, () => (met ? "✓ met" : el("span", { class: "alarm" }, "✕ failed")));
  const row = (check) => [
    check.figure + (check.key ? `.${check.key}` : ""),
    check.value,
    check.min,
    check.max,
    verdict(check),
  ];
  return (
    checks.length > 0 &&
    section(
      "Expectations",
      table("expectations", ["Figure", "Value", "At least", "At most", "Verdict"], checks.map(row)),
    )
  );
}

function rolls(found) {
  const row = (each) => [
    each.pool,
    each.nodes,
    each.nodesLeft,
    amount(each.seconds, span),
    each.surge,
    each.evictions,
    each.cause,
  ];
  return (
    found.length > 0 &&
    section(
      "Rolls",
      table("rolls", ["Pool or group", "Nodes", "Left", "Takes", "Surge", "Evictions", "Why"], found.map(row)),
    )
  );
}

function reviewFindings(found) {
  const card = (each) =>
    el(
      "div",
      { class: `finding ${each.severity}` },
      el("h3", {}, `${capitalised(each.severity)}: ${each.rule} `, el("small", {}, `${each.file}:${each.line}`)),
      el("p", {}, each.message),
    );
  return (
    found.length > 0 &&
    section(
      "Findings",
      some(
        found,
        (each) => [each.rule, each.severity, each.file, each.message],
        (shown) => shown.map(card),
      ),
    )
  );
}

export const timedPages = {
  Replay: (result) => [
    overTime(data.runs),
    result.findings.length > 0 &&
      section(
        "What failed or was held up",
        sentences(result.findings.map((each) => `${each.object}: ${each.message}`)),
      ),
    pendingPods("What kept pods waiting", result.waits),
    pendingPods("Pending at the end", result.pending),
    rolls(result.rolls),
    section("The whole bill", partBars(result.bill.parts)),
    expectations(result.expectations),
  ],

  ReplayComparison: ({ results }) => overTime(data.runs.map((run, i) => ({ ...run, name: results[i].name }))),

  Backtest(result) {
    const [run] = data.runs;
    const nodes = { values: data.observedNodes.map((count) => [count, count, count]), seeds: null, causes: [] };
    /** @type {any} It has only one of the levels. */
    const observed = { name: "observed", at: run.at, marks: [], nodes };
    const delays = Object.entries(result.delays).map(
      ([name, delay]) => `  ${name}: ${delay.oneOf ? `{oneOf: [${delay.oneOf.join(", ")}]}` : delay}`,
    );
    return [
      overTime([{ ...run, name: "simulated" }, ...(data.observedNodes.length > 0 ? [observed] : [])]),
      delays.length > 0 && section("Delays, as learnt, for a Scenario", copyable(["delays:", ...delays].join("\n"))),
    ];
  },

  Review(result) {
    const { summary, faults } = result;
    const change = (each) => [
      each.change + (each.applied ? "" : ", not applied"),
      `${each.kind} ${each.name}`,
      each.fields.join(", "),
      `${each.file}:${each.line}`,
    ];
    const bill = (label, value) => ({ label, value, note: monthly(value) });
    const exposures = faults.map((each) => [each.fault, each.pendingPodsBefore, each.pendingPodsAfter]);
    return [
      reviewFindings(result.findings),
      result.changes.length > 0 &&
        section("Changes", table("changes", ["Change", "Object", "Fields", "Where"], result.changes.map(change))),
      rolls(result.rolls),
      summary.driftedNodes + summary.pendingPods > 0 && overTime(data.runs, "After the change is applied"),
      summary.monthlyBillAfter !== summary.monthlyBillBefore &&
        section(
          "Before and after",
          bars([bill("Before", result.bill.before.hourlyCost), bill("After", result.bill.after.hourlyCost)]),
        ),
      billChange(result.bill),
      exposures.some(([, before, after]) => before + after > 0) &&
        section("Pods that a fault would leave Pending", table("faults", ["Loss of", "Before", "After"], exposures)),
    ];
  },

  Tuning({ baseline, options }) {
    const card = (each, place) =>
      el(
        "div",
        { class: "finding" },
        el("h3", {}, `Option ${place + 1}. ${capitalised(each.description)}.`),
        sentences(each.notes),
        commands(each.patches),
      );
    const all = [baseline, ...options];
    const longest = most(all.map((each) => each.summary.pendingPodSeconds));
    return (
      options.length > 0 && [
        section(
          "The front",
          el(
            "div",
            { class: "pair" },
            frontChart(all, "evictions", "Evictions", number),
            frontChart(
              all,
              "pendingPodSeconds",
              "Time Pending",
              span,
              [86400, 3600, 60].find((each) => longest >= 4 * each),
            ),
          ),
        ),
        section("Settings", options.map(card)),
      ]
    );
  },
};

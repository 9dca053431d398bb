// Pods that wait, each beside the rule that stops them.

import { bars } from "./bars.js";
import { capitalised, counted, hourly, number, span } from "./data.js";
import { copyable, el, list, section, soft } from "./dom.js";
import { some } from "./filter.js";
import { sortable } from "./table.js";

/** `workloads` are [name, count], and `why` is whatever goes beside them. */
function stopRow(workloads, why) {
  const squares = (count) =>
    el(
      "div",
      { class: "pods" },
      Array.from({ length: Math.min(count, 30) }, () => el("i")),
    );
  return el(
    "div",
    { class: "stop" },
    el(
      "div",
      {},
      workloads.slice(0, 8).map(([name, count]) => [el("b", {}, name), ` ${counted(count, "pod")}`, squares(count)]),
      workloads.length > 8 && el("small", {}, `and ${workloads.length - 8} more workloads`),
    ),
    el("div", {}, why),
  );
}

/** For a result's `pending` or `waits`, in which pods that are alike are one entry with a `count`. */
export function pendingPods(title, entries) {
  const row = (entry) =>
    stopRow(
      [[entry.workload, entry.count]],
      [
        el("h3", {}, entry.reason, entry.seconds !== undefined && el("small", {}, ` for up to ${span(entry.seconds)}`)),
        el("p", {}, `${capitalised(entry.message)}.`),
        entry.fault && soft(`Because of ${entry.fault}.`),
      ],
    );
  const textsOf = (entry) => [entry.workload, entry.reason, entry.message, entry.fault, entry.pods];
  return (
    entries.length > 0 &&
    section(
      title,
      some(
        [...entries].sort((a, b) => b.count - a.count),
        textsOf,
        (shown) => shown.map(row),
        8,
      ),
    )
  );
}

export const funnel = (steps) =>
  steps.length > 1 &&
  bars(steps.map((step) => ({ label: step.rule, value: step.left, note: `${number(step.left)} ${step.of} left` })));

export const commands = (patches) => patches.length > 0 && copyable(patches.map((patch) => patch.command).join("\n"));
export const sentences = (texts) => list(texts.map((text) => `${capitalised(text)}.`));

const rule = ({ statement, field }) => [statement, field && el("small", {}, ` ${field}`)];

/** The facts without which an outcome is gone, apart from those that a cause's rules state. */
export function counterfactuals(found) {
  const item = ({ facts, hourlySaving }) => [
    facts.map((fact, i) => [i > 0 && "; and ", rule(fact)]),
    hourlySaving > 0 && ` That saves ${hourly(hourlySaving)}.`,
  ];
  const shown = found.filter((each) => !each.isAmongRules);
  return (
    shown.length > 0 && [
      el("p", {}, "In simulation, changing any one of these changes the outcome:"),
      list(shown.map(item)),
    ]
  );
}

export const sizing = (total) =>
  total &&
  sortable("sizing", [total.resource, `of one ${total.instanceType}, by ${total.source}`], () => [
    ...total.terms.map((term) => [term.amount, term.name]),
    [total.left, `left for pods, where ${total.requested} is requested`],
  ]);

export const answers = (result) =>
  result.answers.map((each) => section(each.title, el("p", {}, each.message), counterfactuals(each.counterfactuals)));

/** Each cause has its `heading`, the `outcomes` of its fixes, and in a rehearsal its `fault`. */
export function causeRows(causes) {
  const fix = (cause) => (each, place) =>
    el(
      "details",
      place === 0 ? { open: "" } : {},
      el("summary", {}, el("b", {}, `Fix ${place + 1}. `), `${capitalised(cause.outcomes[place])}.`),
      sentences(each.notes),
      commands(each.patches),
    );
  const remarks = (cause) =>
    [...cause.observations, ...cause.ruledOut, ...cause.misleading, cause.bottleneck, cause.hint].filter(Boolean);
  const row = (cause) =>
    stopRow(Object.entries(cause.podsByWorkload), [
      el("h3", {}, cause.fault && `Without ${cause.fault}: `, cause.heading),
      cause.supposition && el("p", {}, `${capitalised(cause.supposition)}. If so:`),
      list(cause.rules.map(rule)) || el("p", {}, cause.message),
      cause.onRunningNodes.length > 0 && [
        el("p", {}, "No running node takes them, as:"),
        list(cause.onRunningNodes.map(rule)),
      ],
      counterfactuals(cause.counterfactuals),
      sizing(cause.sizing),
      remarks(cause).map((remark) => soft(`${capitalised(remark)}.`)),
      cause.otherPools.length > 0 && soft(`Other pools and groups do not help: ${cause.otherPools.join("; ")}.`),
      cause.confirm.length > 0 && [el("p", {}, "To confirm:"), cause.confirm.map(copyable)],
      !cause.fault && funnel(cause.funnel),
      cause.fixes.slice(0, cause.fault ? 1 : 5).map(fix(cause)),
    ]);
  return some(
    causes,
    (cause) => [cause.fault, cause.reason, cause.message, cause.pods, cause.workloads],
    (shown) => shown.map(row),
    8,
  );
}

// The pages of results that are about one moment.

import { bars, billChange, costAgainstBound, partBars, searchedBars } from "./bars.js";
import { clusterPicture, paletteOf } from "./cluster.js";
import { counted, data, groupBy, hourly, monthly, most, number, sum } from "./data.js";
import { copyable, el, list, section, soft } from "./dom.js";
import { pick, some } from "./filter.js";
import { answers, causeRows, counterfactuals, funnel, pendingPods, sentences, sizing } from "./pending.js";
import { amount, cell, table } from "./table.js";

const risks = (result) =>
  result.risks.length > 0 && section("Risks", sentences(result.risks.map((risk) => risk.message)));
const unsettled = (result) => result.loop && section("This never settles", el("p", {}, result.loop));
const withWords = (causes, words, fault) => causes.map((cause, i) => ({ ...cause, ...words[i], fault }));

/** The filter finds those that are not shown too. */
const names = (all) =>
  cell(all.join(", "), () => all.slice(0, 2).join(", ") + (all.length > 2 ? ` and ${all.length - 2} more` : ""));

function advice(text) {
  const lines = text.split("\n");
  const requirements = lines.filter((line) => line.startsWith("  - "));
  return (
    text &&
    section(
      "Advice",
      el("p", {}, lines[0]),
      requirements.length > 0 && copyable(requirements.map((line) => line.trim()).join("\n")),
      soft(lines.slice(requirements.length + 1).join(" ")),
    )
  );
}

function stories({ pod, node, workload }) {
  const offering = (each) => [each.instanceType, each.capacityType, each.zone, amount(each.hourlyPrice, hourly)];
  return [
    workload &&
      section(
        "Where its pods run",
        table(
          "places",
          ["Node", "Pods", "Type", "Capacity", "Zone", "Price"],
          workload.nodes.map((each) => [each.node, each.pods, ...offering(each)]),
        ),
      ),
    pod &&
      (pod.funnel.length > 1 || pod.ranking.length > 1) &&
      section(
        "The choice of its node",
        funnel(pod.funnel),
        table(
          "scores",
          ["Node", "Score"],
          pod.ranking.map((each) => [each.node, each.score]),
        ),
      ),
    node &&
      section(
        "Why this node",
        el("p", {}, node.whyThisType),
        el("p", {}, node.whySoLarge),
        sizing(node.sizing),
        funnel(node.funnel),
        table("next", ["Next best", "Capacity", "Zone", "Price"], node.nextBest.map(offering)),
      ),
  ];
}

function blockers(found) {
  const worth = ({ hourlySaving }) =>
    hourlySaving === null ? "not measured" : hourlySaving > 0 ? monthly(hourlySaving) : "saves nothing alone";
  const row = (each) => ({
    ...each,
    value: Math.max(each.hourlySaving, 0),
    note: worth(each),
    label: [el("b", {}, each.object), ` holds ${counted(each.nodes.length, "node")} (${each.reason})`],
  });
  return (
    found.length > 0 &&
    section(
      "Blockers, by what they cost",
      searchedBars(found.map(row), (each) => [each.object, each.reason, each.nodes]),
    )
  );
}

/** A row for each workload that some fault strands. */
function faultGrid(faults) {
  const stranded = faults.flatMap(({ fault, causes }) =>
    causes.flatMap((cause) => Object.entries(cause.podsByWorkload).map(([name, pods]) => ({ name, pods, fault }))),
  );
  const chip = ([fault, alike]) =>
    el(
      "span",
      { class: "disk alarm" },
      `${fault}: ${counted(
        sum(alike, (each) => each.pods),
        "pod",
      )}`,
    );
  const row = ([name, alike]) => [
    name,
    cell(alike.map((each) => each.fault).join(" "), () =>
      el("div", { class: "disks" }, [...groupBy(alike, (each) => each.fault)].map(chip)),
    ),
  ];
  return (
    stranded.length > 0 &&
    section(
      "Pods that cannot come back",
      table("stranded", ["Workload", "After the loss of"], [...groupBy(stranded, (each) => each.name)].map(row)),
    )
  );
}

function ceilings(title, { ceilings: found, ceilingsAreCut }, longest) {
  const row = (each) => ({
    label: [el("b", {}, each.object), ` (${each.reason})`],
    value: each.multiple,
    note: `${number(each.multiple)}×`,
    detail: `For a pod of ${each.workloads[0]}: ${each.message}.`,
  });
  const draw = (shown) =>
    bars([{ label: "Today's replicas", value: 1, note: "1×", style: "others" }, ...shown.map(row)], longest);
  return (
    found.length > 0 &&
    section(
      title,
      some(found, (each) => [each.object, each.reason, each.workloads, title], draw),
      ceilingsAreCut && soft("Further ceilings were not looked for."),
    )
  );
}

const unusedTitles = {
  idle: "Room on nodes that no pod requests",
  daemonSets: "DaemonSets' share of the nodes",
  unattachedVolumes: "Volumes that no pod mounts",
  commitments: "Commitments that cover nothing",
  reservations: "Capacity reservations that hold no node",
};

export const clusterPages = {
  Prediction(result) {
    const { summary } = result;
    const evicted = result.evictions.map((each) => [each.workload, each.count, each.preemptedBy ?? "a drain"]);
    const cost = {
      label: result.packer ?? "The autoscaler",
      value: summary.addedHourlyCost,
      bound: summary.lowerBound,
      note: hourly(summary.addedHourlyCost),
    };
    return [
      unsettled(result),
      pendingPods("Pending", [...result.pending, ...result.pendingDaemonSetPods]),
      answers(result),
      clusterPicture("The cluster afterwards", data.scene),
      summary.newNodes > 0 && costAgainstBound([cost]),
      advice(data.advice),
      billChange(result.bill),
      evicted.length > 0 && section("Evicted", table("evicted", ["Workload", "Pods", "For"], evicted)),
      data.caveats.filter((line) => !line.startsWith("Prices from")).map((line) => soft(line)),
    ];
  },

  Consolidation(result) {
    const { summary, actions, kept } = result;
    const palette = data.before ? paletteOf(data.before) : undefined;
    const fates = new Map([
      ...kept.map((each) => [each.node, each.reason]),
      ...actions.flatMap((each) => each.remove.map((name) => [name, "goes"])),
    ]);
    const action = (each, place) => [
      place + 1,
      each.kind,
      names(each.remove),
      names(each.newNodes.map((node) => node.instanceType)),
      each.evictions,
      amount(each.hourlySaving, monthly),
    ];
    const stay = (each) => [
      cell(each.node, () => pick(each.node)),
      each.instanceType,
      amount(each.hourlyPrice, monthly),
      each.reason,
      cell(each.message, () => [each.message, counterfactuals(each.counterfactuals)]),
    ];
    const cost = (label, value) => ({ label, value, bound: summary.lowerBound, note: hourly(value) });
    return [
      unsettled(result),
      costAgainstBound([cost("Before", summary.hourlyCostBefore), cost("After", summary.hourlyCostAfter)]),
      blockers(result.blockers),
      pendingPods("Pending", result.pending),
      actions.length > 0 &&
        section(
          "Actions",
          table("actions", ["Step", "Kind", "Removes", "Launches", "Evictions", "Saves"], actions.map(action)),
        ),
      actions.length > 0 && clusterPicture("Before", data.before, palette, fates),
      clusterPicture(actions.length > 0 ? "After" : "The cluster", data.scene, palette, fates),
      kept.length > 0 &&
        section("Why nodes stay", table("kept", ["Node", "Type", "Cost", "Reason", "Why"], kept.map(stay))),
      billChange(result.bill),
    ];
  },

  Cost: (result) => [
    section(
      `By ${result.by}`,
      searchedBars(
        result.rows.map((row) => ({ label: row.name, value: row.hourlyCost, note: monthly(row.hourlyCost) })),
      ),
    ),
    section("Parts", partBars(result.summary.parts, monthly)),
    section("Paid for and unused", partBars(result.summary.unused, monthly, unusedTitles)),
    soft(`Not counted: ${result.notCounted.join(", ")}.`),
  ],

  Explanation: (result) => [
    stories(result),
    result.causes.length > 0 && section("Causes", causeRows(withWords(result.causes, data.causeWords))),
    answers(result),
    clusterPicture("The cluster", data.scene),
    risks(result),
  ],

  Rehearsal(result) {
    const causes = result.faults.flatMap((each, i) => withWords(each.causes, data.causeWords[i], each.fault));
    const lost = result.faults
      .filter((each) => each.lostPods.length > 0)
      .map((each) => `${each.fault}: ${each.lostPods.join(", ")}`);
    return [
      faultGrid(result.faults),
      causes.length > 0 && section("Causes", causeRows(causes)),
      lost.length > 0 && section("Lost for good, as no controller owns them", list(lost)),
      clusterPicture("The cluster without a fault", data.scene),
      risks(result),
    ];
  },

  Headroom(result) {
    const longest = most([
      1,
      ...[result, ...result.zones].flatMap((each) => each.ceilings.map((ceiling) => ceiling.multiple)),
    ]);
    return [
      ceilings("Ceilings, each with those above it lifted", result, longest),
      result.zones.map((each) => ceilings(`Without ${each.lostZone}`, each, longest)),
    ];
  },

  Comparison: ({ results }) =>
    costAgainstBound(
      results.map((each) => ({
        label: each.name,
        value: each.addedHourlyCost,
        bound: each.lowerBound,
        note: hourly(each.addedHourlyCost) + (each.pendingPods > 0 ? `, with ${number(each.pendingPods)} Pending` : ""),
      })),
    ),

  Packing({ results }) {
    const complete = [...groupBy(results, (run) => run.packer)].filter(([, runs]) =>
      runs.every((run) => !run.error && run.unplaced.length === 0),
    );
    const total = ([label, runs]) => {
      const value = sum(runs, (run) => run.cost);
      return {
        label,
        value,
        bound: sum(runs, (run) => run.lowerBound),
        note: value.toLocaleString("en-US", { maximumFractionDigits: 4 }),
      };
    };
    return costAgainstBound(complete.map(total).sort((a, b) => a.value - b.value));
  },
};

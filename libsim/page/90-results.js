// What each kind of result shows: its main figures, and then its pictures.

const hourly = (amount) => `${dollars(amount)}/h`;
const risks = (result) => result.risks.length > 0 && section("Risks", list(result.risks.map((risk) => risk.message)));
const unsettled = (result) => result.loop && section("This never settles", el("p", {}, result.loop));

const replayFigures = [
  ["Cost", "cost", dollars], ["Whole bill", "billedCost", dollars], ["Most nodes", "peakNodes", number], ["Nodes launched", "nodesLaunched", number],
  ["Evictions", "evictions", number], ["Median wait", "medianWaitSeconds", span], ["Longest wait", "maxWaitSeconds", span],
  ["CPU requested", "cpuUtilization", percent], ["Pending at the end", "pendingPods", number],
];

// A figure, with its range over the seeds if that is more than one value.
function withRange({ summary, ranges }, name, write) {
  const [least, most] = ranges ? [write(ranges[name].min), write(ranges[name].max)] : [];
  return write(summary[name]) + (least === most ? "" : ` (${least} to ${most})`);
}

function expectations(checks) {
  const verdict = (check) => () => (check.met ? "✓ met" : el("span", { class: "alarm" }, "✕ failed"));
  return checks.length > 0 && section("Expectations", table(["Figure", "Value", "At least", "At most", ""],
    checks.map((check) => [check.figure + (check.key ? `.${check.key}` : ""), check.value, check.min, check.max, verdict(check)])));
}

function stories({ pod, node, workload }) {
  const offering = (each) => [each.instanceType, each.capacityType, each.zone, hourly(each.hourlyPrice)];
  return [
    workload && section(workload.workload, el("p", {}, workload.message),
      table(["Node", "Pods", "Type", "Capacity", "Zone", "Price"], workload.nodes.map((each) => [each.node, each.pods, ...offering(each)]))),
    pod && section(`Pod ${pod.pod}`, el("p", {}, pod.message), funnel(pod.funnel),
      pod.ranking.length > 1 && table(["Node", "Score"], pod.ranking.map((each) => [each.node, each.score]))),
    node && section(`Node ${node.node}`, el("p", {}, node.whyThisType), el("p", {}, node.whySoLarge), sizing(node.sizing), funnel(node.funnel),
      node.nextBest.length > 0 && table(["Next best", "Capacity", "Zone", "Price"], node.nextBest.map(offering))),
  ];
}

const pages = {
  Prediction: ({ result, result: { summary }, scene }) => [
    figures([["New nodes", number(summary.newNodes)], ["Added cost", hourly(summary.addedHourlyCost)],
      ["At most, as spot varies", hourly(summary.addedHourlyCostRange[1])], ["Pending pods", number(summary.pendingPods)]]),
    unsettled(result),
    pendingPods("Pending", [...result.pending, ...result.pendingDaemonSetPods]),
    answers(result),
    clusterPicture("The cluster afterwards", scene),
    billChange(result.bill),
    summary.newNodes > 0 && costAgainstBound([{ label: result.packer ?? "The autoscaler", value: summary.addedHourlyCost, bound: summary.lowerBound }], hourly),
    result.evictions.length > 0 && section("Evicted", table(["Workload", "Pods", "For"], result.evictions.map((each) => [each.workload, each.count, each.preemptedBy ?? "a drain"]))),
  ],

  Consolidation({ result, result: { summary }, scene, before }) {
    const palette = scene && paletteOf(scene);
    const action = (each) => [each.kind, each.remove.join(", "), each.newNodes.map((node) => node.instanceType).join(", "), each.evictions, hourly(each.hourlySaving)];
    return [
      figures([["Before", hourly(summary.hourlyCostBefore)], ["After", hourly(summary.hourlyCostAfter)],
        ["Evictions", number(summary.evictions)], ["Pending pods", number(summary.pendingPods)]]),
      unsettled(result),
      costAgainstBound([["Before", summary.hourlyCostBefore], ["After", summary.hourlyCostAfter]].map(([label, value]) => ({ label, value, bound: summary.lowerBound })), hourly),
      billChange(result.bill),
      pendingPods("Pending", result.pending),
      clusterPicture("Before", before, palette, new Set(result.actions.flatMap((each) => each.remove))),
      clusterPicture("After", scene, palette),
      result.actions.length > 0 && section("Actions, in order", table(["Kind", "Removes", "Launches", "Evictions", "Saves"], result.actions.map(action))),
      section("Why the rest stays", table(["Node", "Type", "Reason", ""], result.kept.map((each) => [each.node, each.instanceType, each.reason, () => [each.message, counterfactuals(each.counterfactuals)]]))),
    ];
  },

  Cost: ({ result, result: { summary } }) => [
    figures([["An hour", dollars(summary.hourlyCost)], ["A month", dollars(summary.monthlyCost)], ["Idle room", monthly(summary.unused.idle)]]),
    section("Parts", partBars(summary.parts, partTitles, monthly)),
    section(`By ${result.by}`, some(result.rows, (row) => row.name,
      (shown) => bars(shown.map((row) => ({ label: row.name, value: row.hourlyCost, note: monthly(row.hourlyCost) }))))),
    section("Paid for and unused", partBars(summary.unused, unusedTitles, monthly)),
    section("Not counted", list(result.notCounted)),
  ],

  Explanation: ({ result, scene }) => [
    figures([["Pending pods", number(result.summary.pendingPods)], ["Causes", number(result.summary.causes)], ["Risks", number(result.summary.risks)]]),
    stories(result),
    result.causes.length > 0 && section("Causes", causeRows(result.causes)),
    answers(result),
    clusterPicture("The cluster", scene),
    risks(result),
  ],

  Rehearsal: ({ result, result: { summary }, scene }) => [
    figures([["Faults", number(summary.faults)], ["That strand pods", number(summary.harmfulFaults)], ["Pending at worst", number(summary.pendingPods)],
      ["Pending before any fault", number(summary.alreadyPending)]]),
    faultGrid(result.faults, scene ? scene.workloads.slice(1).sort() : []),
    summary.harmfulFaults > 0 && section("Causes", causeRows(result.faults.flatMap(({ fault, causes }) => causes.map((cause) => ({ ...cause, fault }))))),
    clusterPicture("The cluster without a fault", scene),
    risks(result),
  ],

  Backtest({ result }) {
    const amount = (value) => (value === null ? "not recorded" : value.toLocaleString("en-US", { maximumFractionDigits: 4 }));
    const delays = Object.entries(result.delays).map(([name, delay]) => [name, delay.oneOf?.join(", ") ?? delay]);
    return [
      null,
      section("Side by side", table(["Figure", "Observed", "Simulated", "Least", "Most"],
        result.figures.map((each) => [each.figure, ...[each.observed, each.simulated, each.min, each.max].map(amount)]))),
      result.firstDifference && section("The first difference", el("p", {}, `After ${span(result.firstDifference.at)}, ${result.firstDifference.message}.`)),
      delays.length > 0 && section("Delays, as learnt", table(["Delay", "Values"], delays)),
    ];
  },

  Replay: ({ result, faults, rangeNote }) => [
    [figures(replayFigures.map(([title, name, write]) => [title, withRange(result, name, write)])), rangeNote && el("p", { class: "soft" }, rangeNote)],
    result.findings.length > 0 && section("What failed or was held up", list(result.findings.map((each) => `${each.object}: ${each.message}`))),
    overTime([{ series: result.series }], faults),
    section("The whole bill", partBars(result.bill.parts, partTitles, dollars)),
    pendingPods("What kept pods waiting", result.waits),
    pendingPods("Pending at the end", result.pending),
    result.runs && section(`Over ${counted(result.runs.length, "seed")}`, table(["Figure", "Least", "Median", "Most"],
      replayFigures.map(([title, name, write]) => [title, ...["min", "median", "max"].map((end) => write(result.ranges[name][end]))]))),
    expectations(result.expectations),
  ],

  Review: ({ result }) => [
    null,
    result.findings.length > 0 && section("Findings", table(["Severity", "Where", "What"],
      result.findings.map((each) => [each.severity, `${each.file}:${each.line}`, each.message]))),
    section("The whole bill after the change", partBars(result.bill.after.parts, partTitles, hourly)),
  ],

  Tuning({ result: { baseline, options } }) {
    const rows = [{ ...baseline, description: "Today's settings" }, ...options];
    const shown = [["Cost", "cost", dollars], ["Evictions", "evictions", number], ["Time Pending", "pendingPodSeconds", span]];
    const title = (place) => (place === 0 ? "Today" : `Option ${place}`);
    return [
      null,
      shown.map(([heading, name, write]) => section(heading,
        bars(rows.map((each, place) => ({ label: title(place), value: each.summary[name], note: withRange(each, name, write) }))))),
      section("Settings", table(["Option", "Change"], rows.map((each, place) => [title(place), each.description]))),
    ];
  },

  Headroom({ result }) {
    const ceilings = (title, found) => found.length > 0 && section(title,
      bars(found.map((each) => ({ label: each.object, value: each.multiple, note: `${number(each.multiple)} times; ${each.reason}` }))));
    return [null, ceilings("Ceilings", result.ceilings), result.zones.map((each) => ceilings(`Without ${each.lostZone}`, each.ceilings))];
  },

  Comparison({ result: { results } }) {
    const remark = (each) => (each.pendingPods > 0 ? `; ${number(each.pendingPods)} Pending` : "");
    const types = (each) => Object.entries(each.instanceTypes).map(([type, count]) => `${count} ${type}`).join(", ");
    return [
      null,
      costAgainstBound(results.map((each) => ({ label: each.name, value: each.addedHourlyCost, bound: each.lowerBound, remark: remark(each) })), hourly),
      section("Side by side", table(["Variant", "New nodes", "Pending", "All run after", "Types"],
        results.map((each) => [each.name, each.newNodes, each.pendingPods, each.secondsUntilAllRun === null ? "never" : span(each.secondsUntilAllRun), types(each)]))),
    ];
  },

  ReplayComparison: ({ result: { results }, series }) => [
    null,
    section("Side by side", table(["Variant", ...replayFigures.map(([title]) => title)],
      results.map((each) => [each.name, ...replayFigures.map(([, name, write]) => withRange(each, name, write))]))),
    overTime(results.map((each, place) => ({ name: each.name, series: series[place] }))),
  ],

  Packing({ result: { results } }) {
    const amount = (value) => value.toLocaleString("en-US", { maximumFractionDigits: 4 });
    const time = (seconds) => (seconds < 1 ? `${(1000 * seconds).toFixed(1)} ms` : `${seconds.toFixed(2)} s`);
    const total = ([label, runs]) => {
      const incomplete = runs.filter((run) => run.error || run.unplaced.length > 0).length;
      return { label, incomplete, value: sum(runs, (run) => run.cost ?? 0), bound: sum(runs, (run) => (run.error ? 0 : run.lowerBound)),
        remark: `, in ${time(sum(runs, (run) => run.seconds))}${incomplete > 0 ? `; ${incomplete} incomplete` : ""}` };
    };
    return [
      null,
      costAgainstBound([...groupBy(results, (run) => run.packer)].map(total).sort((a, b) => a.incomplete - b.incomplete || a.value - b.value), amount),
      section("Runs", table(["Instance", "Packer", "Cost", "Bound", "Left out", "Time"],
        results.map((run) => [run.instance, run.packer, run.error ?? amount(run.cost), amount(run.lowerBound), run.unplaced.length, time(run.seconds)]))),
    ];
  },
};

function drawPage() {
  const { kind, notChecked, warnings, priceSource, risks: told = [] } = data.result;
  const [mainFigures, ...pictures] = pages[kind](data);
  const untold = warnings.filter((warning) => !told.some((risk) => risk.message === warning));
  furnish(document.getElementById("page"), { "data-drawn": kind }, [
    notChecked.length > 0 && section("Not checked", list(notChecked.map((each) => `${each.object}: ${each.reason}`))),
    mainFigures, filter.input, pictures,
    untold.length > 0 && section("Warnings", list(untold)),
    kind !== "Packing" && el("p", { class: "soft" }, `Prices from the ${priceSource}.`),
  ]);
}

drawPage();

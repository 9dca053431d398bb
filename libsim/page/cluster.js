// A cluster: its totals by pool, zone and type, and then its nodes by zone, with their pods and volumes.

import { swatch } from "./bars.js";
import { counted, groupBy, hourly, number, share, sum } from "./data.js";
import { button, el, section, soft } from "./dom.js";
import { filter, firstOf, pick } from "./filter.js";
import { amount, cell, sortable } from "./table.js";

/** @typedef {import("./data.js").Scene} Scene */

/** Above so many nodes, the totals come first, and few nodes are drawn. */
const manyNodes = 24;

/**
 * The seven workloads that take the most CPU have a look of their own. Stranded ones come first.
 * @param {Scene} scene
 */
export function paletteOf(scene) {
  const weights = scene.workloads.map(() => 0);
  for (const [, , workload, isStranded] of scene.disks) weights[workload] += isStranded ? 1e12 : 0;
  for (const node of scene.nodes) {
    for (const [workload, , cpu] of node.loads) weights[workload] += cpu + 1;
  }
  const leading = [...weights.keys()]
    .slice(1)
    .filter((i) => weights[i] > 0)
    .sort((a, b) => weights[b] - weights[a])
    .slice(0, 7);
  return new Map(
    [0, ...leading].map((workload, place) => [scene.workloads[workload], place === 0 ? "daemons" : `w${place - 1}`]),
  );
}

class ClusterPicture {
  /**
   * @param {Scene} scene
   * @param {Map<string, string>} fates By node, `goes` or the reason for which it stays.
   */
  constructor(scene, palette = paletteOf(scene), fates = new Map()) {
    this.scene = scene;
    this.palette = palette;
    const workloads = scene.workloads.map((name) => filter.index(name));
    this.nodes = scene.nodes
      .map((node) => {
        const state = fates.get(node.name) ?? (node.isNew ? "new" : "");
        const own = filter.index(
          node.name,
          node.pool,
          node.instanceType,
          node.zone,
          node.capacityType,
          state,
          node.loads.map((load) => load[4]),
        );
        const [pods, cpuUsed, memoryUsed] = [1, 2, 3].map((column) => sum(node.loads, (load) => load[column]));
        return {
          ...node,
          state,
          pods,
          cpuUsed,
          memoryUsed,
          text: `${own}\n${node.loads.map((load) => workloads[load[0]]).join("\n")}`,
        };
      })
      .sort((a, b) => Number(b.isNew) - Number(a.isNew));
    this.diskTexts = scene.disks.map(([claim, zone, workload]) => filter.index(claim, zone, scene.workloads[workload]));
  }

  /** A workload that has no look of its own stands out once the filter names it. */
  styleOf(workload) {
    const name = this.scene.workloads[workload];
    return this.palette.get(name) ?? (filter.names(name) ? "picked" : "others");
  }

  meter(node, title, column, used, room) {
    const byStyle = groupBy(
      node.loads.filter((load) => load[column] > 0),
      (load) => this.styleOf(load[0]),
    );
    const part = ([style, loads]) =>
      el("i", { class: style, style: `width:${(100 * sum(loads, (load) => load[column])) / room}%` });
    return (
      room > 0 &&
      el(
        "div",
        { class: "meter" },
        el("span", {}, title),
        el("span", { class: "fill" }, [...byStyle].sort().map(part)),
        el("span", {}, share(used, room)),
      )
    );
  }

  /** The workloads that the filter names come first. */
  podsOn(node) {
    const { workloads } = this.scene;
    const isNamed = (load) => Number(filter.names([workloads[load[0]], ...(load[4] ?? [])].join("\n")));
    const loads = node.loads
      .map((load) => ({ load, rank: isNamed(load) }))
      .sort((a, b) => b.rank - a.rank || b.load[2] - a.load[2])
      .map((each) => each.load);
    const line = ([workload, pods]) =>
      el(
        "div",
        { class: "load" },
        el("i", { class: this.styleOf(workload) }),
        `${number(pods)} of ${workloads[workload]}`,
      );
    const details = el("details", {}, el("summary", {}, `All ${counted(node.pods, "pod")}`));
    const all = () =>
      details.append(...loads.map((load) => el("div", {}, line(load), el("small", {}, load[4]?.join(", ")))));
    details.addEventListener("toggle", all, { once: true });
    return [loads.slice(0, 3).map(line), loads.length > 0 && details];
  }

  card(node) {
    const traits = [node.instanceType, node.capacityType, node.pool, node.hourlyPrice > 0 && hourly(node.hourlyPrice)];
    return el(
      "div",
      { class: `node ${node.state === "goes" || node.state === "new" ? node.state : ""}` },
      el("div", { class: "name" }, el("b", {}, node.name), el("span", {}, node.state)),
      el("div", { class: "soft" }, traits.filter(Boolean).join(" · ")),
      this.meter(node, "CPU", 2, node.cpuUsed, node.cpu),
      this.meter(node, "mem", 3, node.memoryUsed, node.memory),
      this.podsOn(node),
    );
  }

  /** One chip for each workload, and the stranded first. */
  disks(disks) {
    const groups = [...groupBy(disks, (disk) => `${disk[2]} ${disk[3]}`).values()].sort((a, b) => b[0][3] - a[0][3]);
    const chip = (alike) => {
      const [, , workload, isStranded] = alike[0];
      return el(
        "span",
        { class: isStranded ? "disk alarm" : "disk" },
        el("i", { class: this.styleOf(workload) }),
        `${counted(alike.length, isStranded ? "stranded volume" : "volume")} of ${this.scene.workloads[workload]}`,
      );
    };
    const rest = sum(groups.slice(6), (alike) => alike.length);
    return (
      groups.length > 0 &&
      el(
        "div",
        { class: "disks" },
        groups.slice(0, 6).map(chip),
        rest > 0 && el("span", { class: "disk" }, `and ${number(rest)} more`),
      )
    );
  }

  totals(nodes, name) {
    const row = (alike) => {
      const { pool, zone, instanceType } = alike[0];
      const [pods, used, cpu, price] = ["pods", "cpuUsed", "cpu", "hourlyPrice"].map((field) =>
        sum(alike, (node) => node[field]),
      );
      const query = [filter.input.value, pool, zone, instanceType].join(" ").trim();
      return [
        pool,
        zone,
        instanceType,
        cell(alike.length, () => pick(counted(alike.length, "node"), query)),
        amount(pods, number),
        cell(used / (cpu || 1), () => share(used, cpu)),
        amount(price, hourly),
      ];
    };
    const rows = [...groupBy(nodes, (node) => `${node.pool} ${node.zone} ${node.instanceType}`).values()]
      .map(row)
      .sort((a, b) => b[6].key - a[6].key);
    return sortable(name, ["Pool", "Zone", "Type", "Nodes", "Pods", "CPU requested", "Cost"], () => [...rows], 12);
  }

  zones(nodes) {
    const nodesIn = groupBy(nodes, (node) => node.zone);
    const disksIn = groupBy(
      this.scene.disks.filter((_, i) => filter.passes(this.diskTexts[i])),
      (disk) => disk[1],
    );
    const column = (zone) => {
      const here = nodesIn.get(zone) ?? [];
      const sums = `${counted(here.length, "node")}, ${hourly(sum(here, (node) => node.hourlyPrice))}`;
      return el(
        "div",
        { class: "zone" },
        el("h3", {}, zone || "No zone", " ", el("small", {}, sums)),
        here.length > 0 &&
          firstOf(here, (shown) => shown.map((node) => this.card(node)), nodes.length > manyNodes ? 2 : manyNodes),
        this.disks(disksIn.get(zone) ?? []),
      );
    };
    const zones = [...new Set([...nodesIn.keys(), ...disksIn.keys()])].sort();
    return zones.length > 0 ? el("div", { class: "zones" }, zones.map(column)) : soft("No node.");
  }

  draw(title) {
    const key = ([name, style]) =>
      button([el("i", { class: style }), name], () => filter.set(filter.input.value === name ? "" : name));
    const legend = el(
      "div",
      { class: "legend" },
      [...this.palette].map(key),
      this.scene.workloads.length > this.palette.size && swatch("others", "others"),
    );
    const content = () => {
      const nodes = this.nodes.filter((node) => filter.passes(node.text));
      return [
        filter.isSet() &&
          el("p", { class: "matches" }, `${number(nodes.length)} of ${counted(this.nodes.length, "node")} match.`),
        nodes.length > manyNodes && this.totals(nodes, title.toLowerCase().replaceAll(" ", "-")),
        this.zones(nodes),
      ];
    };
    return section(title, legend, filter.live(content));
  }
}

export const clusterPicture = (title, scene, ...looks) => scene && new ClusterPicture(scene, ...looks).draw(title);

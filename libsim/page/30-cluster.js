// Zones as columns, with their nodes and volumes. A load is [workload, pods, millicores, MiB], and a disk is
// [claim, zone, workload, stranded].

/** Above so many nodes each is a tile, until the filter leaves fewer. */
const mostCards = 120;

/** The seven workloads that take the most CPU have a look of their own. Stranded ones come first. */
function paletteOf(scene) {
  const weights = new Map(scene.disks.filter((disk) => disk[3]).map((disk) => [disk[2], 1e12]));
  for (const node of scene.nodes) {
    for (const [workload, , cpu] of node.loads) weights.set(workload, (weights.get(workload) ?? 0) + cpu);
  }
  weights.delete(0);
  const leading = [...weights].sort((a, b) => b[1] - a[1]).slice(0, 7);
  return new Map([[scene.workloads[0], "daemons"], ...leading.map(([workload], place) => [scene.workloads[workload], `w${place}`])]);
}

class ClusterPicture {
  /** `leaving` has the names of nodes that are to go. */
  constructor(scene, palette = paletteOf(scene), leaving = new Set()) {
    Object.assign(this, { scene, palette, leaving });
  }

  /** A workload that has no look of its own stands out once the filter names it. */
  styleOf(workload) {
    const name = this.scene.workloads[workload];
    return this.palette.get(name) ?? (filter.words.length > 0 && filter.passes(name) ? "picked" : "others");
  }

  stateOf(node) {
    return this.leaving.has(node.name) ? "goes" : node.isNew ? "new" : "";
  }

  meter(node, title, column, room) {
    const loads = [...node.loads].sort((a, b) => a[0] - b[0]);
    const part = (load) => el("i", {
      class: this.styleOf(load[0]),
      style: `width:${(100 * load[column]) / room}%`,
      title: `${this.scene.workloads[load[0]]}: ${counted(load[1], "pod")}, ${load[2]}m CPU, ${load[3]} MiB`,
    });
    return room > 0 && el("div", { class: "meter" }, el("span", {}, title), el("span", { class: "fill" }, loads.filter((load) => load[column] > 0).map(part)),
      el("span", {}, `${Math.round((100 * sum(loads, (load) => load[column])) / room)}%`));
  }

  card(node) {
    const traits = [node.instanceType, node.capacityType, node.pool && `pool ${node.pool}`, node.hourlyPrice > 0 && `${dollars(node.hourlyPrice)}/h`];
    return el("div", { class: `node ${this.stateOf(node)}` },
      el("header", {}, el("b", {}, node.name), el("span", {}, this.stateOf(node))),
      el("div", { class: "soft" }, traits.filter(Boolean).join(" · ")),
      this.meter(node, "CPU", 2, node.cpu), this.meter(node, "mem", 3, node.memory));
  }

  tile(node) {
    const byStyle = groupBy(node.loads, (load) => this.styleOf(load[0]));
    const part = ([style, loads]) => el("i", { class: style, style: `height:${(100 * sum(loads, (load) => load[2])) / (node.cpu || 1)}%` });
    return el("span", { class: `tile ${this.stateOf(node)}`, title: `${node.name}, ${node.instanceType}`, click: () => filter.set(node.name) }, [...byStyle].sort().map(part));
  }

  /** One for each workload, and the stranded first. */
  disks(disks) {
    const groups = [...groupBy(disks, (disk) => `${disk[2]} ${disk[3]}`).values()].sort((a, b) => b[0][3] - a[0][3]);
    const chip = (alike) => {
      const [, , workload, stranded] = alike[0];
      return el("span", { class: stranded ? "disk alarm" : "disk", title: alike.slice(0, 20).map((disk) => disk[0]).join("\n") },
        el("i", { class: this.styleOf(workload) }), `${counted(alike.length, stranded ? "stranded volume" : "volume")} of ${this.scene.workloads[workload]}`);
    };
    const rest = sum(groups.slice(12), (alike) => alike.length);
    return groups.length > 0 && el("div", { class: "disks" }, groups.slice(0, 12).map(chip), rest > 0 && el("span", { class: "disk" }, `and ${number(rest)} more`));
  }

  zones() {
    const { workloads } = this.scene;
    const nodes = this.scene.nodes.filter((node) => filter.words.length === 0 ||
      filter.passes(node.name, node.pool, node.instanceType, node.zone, node.capacityType, this.stateOf(node), node.loads.map((load) => workloads[load[0]])));
    const nodesIn = groupBy(nodes.sort((a, b) => b.isNew - a.isNew), (node) => node.zone);
    const disksIn = groupBy(this.scene.disks.filter(([claim, zone, workload]) => filter.passes(claim, zone, workloads[workload])), (disk) => disk[1]);
    const column = (zone) => {
      const here = nodesIn.get(zone) ?? [];
      return el("div", { class: "zone" },
        el("h3", {}, zone || "No zone", " ", el("small", {}, `${counted(here.length, "node")}, ${dollars(sum(here, (node) => node.hourlyPrice))}/h`)),
        nodes.length > mostCards ? el("div", { class: "tiles" }, here.map((node) => this.tile(node))) : here.map((node) => this.card(node)),
        this.disks(disksIn.get(zone) ?? []));
    };
    const zones = [...new Set([...nodesIn.keys(), ...disksIn.keys()])].sort();
    return [nodes.length > mostCards && el("p", { class: "soft" }, "Each tile is a node, filled by its CPU requests. New ones come first. Click one, or filter, to see more."),
      zones.length > 0 ? el("div", { class: "zones" }, zones.map(column)) : el("p", { class: "soft" }, "No node.")];
  }

  draw(title) {
    const key = ([name, style]) => el("button", { click: () => filter.set(filter.input.value === name ? "" : name) }, el("i", { class: style }), name);
    return section(title,
      el("div", { class: "legend" }, [...this.palette].map(key), this.scene.workloads.length > this.palette.size && swatch("others", "others")),
      filter.live(() => this.zones()));
  }
}

const clusterPicture = (title, scene, ...more) => scene && new ClusterPicture(scene, ...more).draw(title);

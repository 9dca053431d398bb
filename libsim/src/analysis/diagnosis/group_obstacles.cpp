#include "analysis/diagnosis/obstacles.hpp"
#include "analysis/diagnosis/wording.hpp"
#include "control/cluster_autoscaler/group_selection.hpp"
#include "control/cluster_autoscaler/safeguards.hpp"

namespace sim::detail {
namespace {

using autoscaler::GroupState;
using autoscaler::Template;

std::string labels_in_words(const Cluster& cluster, PodId pod, const Node& node) {
  std::vector<std::string> parts;
  for (const Symbol key : node_keys_of(*cluster.shape_of(pod).spec))
    parts.push_back(node.labels.contains(key) ? fmt::format("{}: {}", key, node.labels.get(key))
                                              : fmt::format("no label {}", key));
  return parts.empty() ? "another name" : list_some(parts);
}

/// Tries a pod on a node like `model`. Unlike kube-scheduler, it blames labels before taints.
Refusal try_on(const RunView& view, autoscaler::Sandbox& sandbox, const Template& model, PodId pod) {
  const PodSpec& spec = *view.cluster().shape_of(pod).spec;
  if (check_node_traits(spec, model.node) == Rule::Taint)
    return selects(spec, model.node) ? Rule::Taint : Rule::NodeAffinity;
  const Refusal refusal = sandbox.check(pod, sandbox.open(model));
  sandbox.discard();
  return refusal;
}

void explain_refusal(const RunView& view, PodId pod, const Template& model, GroupFinding& finding) {
  const Cluster& cluster = view.cluster();
  const Symbol zone = model.node.labels.get(label::zone);
  const Rule rule = finding.rule;
  if (rule == Rule::NodeAffinity) {
    finding.set(GroupStage::Labels, PendingReason::NoMatchingLabels,
                "has nodes with " + labels_in_words(cluster, pod, model.node));
  } else if (const Taint* taint = blocking_taint(cluster.shape_of(pod).spec->tolerations, model.node.taints)) {
    finding.set(GroupStage::Taints, PendingReason::TaintNotTolerated,
                fmt::format("has the taint {}, which the pod does not tolerate", describe(*taint)));
  } else if (rule == Rule::HostPort) {
    finding.set(GroupStage::Size, PendingReason::HostPortInUse, "runs a DaemonSet that takes the pod's host port");
  } else if (rule == Rule::Resources) {
    for_each_shortfall(cluster.shape_of(pod).requests, finding.model.allocatable, {}, [&](Symbol name) {
      finding.sizing = size_up(view, model, name, cluster.shape_of(pod).requests);
      finding.set(GroupStage::Size, PendingReason::TooLarge,
                  fmt::format("has nodes with {} of {} for pods",
                              describe(name, std::max<std::int64_t>(finding.model.allocatable.get(name), 0)), name));
    });
  } else if (rule <= Rule::VolumeZone) {
    finding.set(GroupStage::Volume, PendingReason::VolumeZoneNotAllowed,
                fmt::format("is in {}, out of reach of the pod's volume", list_some(finding.state->group->zones)));
  } else {
    const bool spread = rule == Rule::Spread || rule == Rule::SpreadKeyMissing;
    finding.set(GroupStage::OtherPods, spread ? PendingReason::SpreadCannotBeMet : PendingReason::AffinityCannotBeMet,
                fmt::format("would add a node in {}, where the pod's {} keeps it off", zone,
                            spread ? "spread" : "pod affinity, or another pod's anti-affinity,"));
  }
}

/// Revises the finding if a node that the group can really launch takes the pod, though its template does not.
void blame_template(const RunView& view, autoscaler::Sandbox& sandbox, PodId pod, const Template& model,
                    GroupFinding& finding) {
  const GroupState& state = *finding.state;
  const NodeGroup& group = *state.group;
  for (const Offer& offer : view.groups().offers(state)) {
    const Template real{.node = view.groups().make_node(state, offer, {}), .pods = model.pods};
    const Symbol zone = real.node.labels.get(label::zone);
    const bool same_zone = zone == model.node.labels.get(label::zone);
    if (real.node.labels.get(label::instance_type) != model.node.labels.get(label::instance_type) ||
        (same_zone && !model.copy_of.empty()) || try_on(view, sandbox, real, pod))
      continue;
    for (const Symbol key : same_zone ? node_keys_of(*view.cluster().shape_of(pod).spec) : std::set<Symbol, ByText>{}) {
      if (real.node.labels.contains(key) && !model.node.labels.contains(key))
        finding.missing_tags[fmt::format("{}label/{}", template_tags, key)] = real.node.labels.get(key).str();
    }
    for_each_shortfall(view.cluster().shape_of(pod).requests, model.node.allocatable, {}, [&](Symbol name) {
      if (same_zone)
        finding.missing_tags[fmt::format("{}resources/{}", template_tags, name)] =
            describe(name, real.node.allocatable.get(name));
    });
    if (same_zone && finding.missing_tags.empty()) continue;
    finding.stage = GroupStage::Template;
    if (finding.cause.reason == PendingReason::VolumeZoneNotAllowed)
      finding.cause.reason = PendingReason::VolumeZoneHasNoCapacity;
    finding.fact =
        same_zone
            ? fmt::format(
                  "has no node to copy and lacks the tag {}, so the autoscaler cannot tell that its nodes would do",
                  list_some(map_to_vector(finding.missing_tags, [](const auto& each) { return each.first; })))
            : fmt::format(
                  "spans {}, but the autoscaler takes it for a group in {} and cannot ask for a node in {}; give each "
                  "zone its own group",
                  counted(group.zones.size(), "zone"), model.node.labels.get(label::zone), zone);
    return;
  }
}

/// Revises the finding if another of the group's instance types would hold the pod.
void blame_mixed_sizes(const RunView& view, autoscaler::Sandbox& sandbox, PodId pod, const Template& model,
                       GroupFinding& finding) {
  const GroupState& state = *finding.state;
  for (const Offer& offer : view.groups().offers(state)) {
    const Template real{.node = view.groups().make_node(state, offer, {}), .pods = model.pods};
    const Symbol type = real.node.labels.get(label::instance_type);
    if (!contains(finding.fitting_types, type) && !try_on(view, sandbox, real, pod))
      finding.fitting_types.push_back(type);
  }
  const Symbol copied = model.node.labels.get(label::instance_type);
  if (contains(finding.fitting_types, copied)) finding.fitting_types = {};
  if (finding.fitting_types.empty()) return;
  const Symbol first = state.group->instance_types.front();
  const bool was_misled = !model.copy_of.empty() && contains(finding.fitting_types, first);
  finding.stage = GroupStage::Template;
  finding.fact = fmt::format(
      "mixes {}, which would hold it, with {}, which does not; the autoscaler takes all nodes of a group to be alike, "
      "and {}",
      list_some(finding.fitting_types), copied,
      was_misled
          ? fmt::format("planned on {} while the group was empty, but EC2 gave {}, which it now copies", first, copied)
          : fmt::format("plans on {}", copied));
}

/// The group's tag that was likely meant to be the node-template tag `name`, such as `label/team`, with that value.
const Tags::value_type* find_mistyped_tag(const NodeGroup& group, const std::string& name, const Requirement& wanted) {
  const std::string_view key = std::string_view(name).substr(name.find('/') + 1);
  return find_if(group.tags, [&](const auto& tag) {
    const std::string_view typed = tag.first;
    const auto is_meant = [&](Symbol each) { return is_near_miss(tag.second, each.text()); };
    if (typed == std::string(template_tags) + name) return std::ranges::any_of(wanted.values(), is_meant);
    return typed == key || typed.ends_with("/" + std::string(key)) ||
           (typed.starts_with(template_tags) && is_near_miss(typed.substr(template_tags.size()), name));
  });
}

/// A group without nodes is known only by its tags. Revises the finding if tags for the pod's labels and extended
/// resources would do, and nothing in the inputs shows that the group's nodes lack those.
void blame_unknown_node(const RunView& view, autoscaler::Sandbox& sandbox, PodId pod, const Template& model,
                        GroupFinding& finding) {
  const NodeGroup& group = *finding.state->group;
  const Shape& shape = view.cluster().shape_of(pod);
  Template tagged = model;
  Tags tags;
  std::vector<std::string> mistyped;
  const auto add_tag = [&](const std::string& name, const Requirement& wanted, std::string value) {
    tags[std::string(template_tags) + name] = std::move(value);
    if (const auto* tag = find_mistyped_tag(group, name, wanted))
      mistyped.push_back(fmt::format("{}={}", tag->first, tag->second));
  };
  const Selector selector = karpenter::node_alternatives(shape.spec->node_selector, shape.spec->required_nodes).front();
  for (const auto& [key, wanted] : selector) {
    if (wanted.allows(model.node.labels.find(key)) || wanted.is_complement() || wanted.values().empty() ||
        karpenter::is_well_known(key) || karpenter::is_restricted(key))
      continue;
    const Symbol value = std::ranges::min(wanted.values(), ByText{});
    const std::string gpu = gpu_named_by(value, view.catalog());
    const std::size_t known_typos = mistyped.size();
    add_tag("label/" + key.str(), wanted, value.str());
    const bool is_known_to_differ =
        model.node.labels.contains(key) || !group.labels.empty() || group.planned || group.managed;
    if ((is_known_to_differ && mistyped.size() == known_typos) ||
        (!gpu.empty() && gpu != lower_case(find_type(view.catalog(), group.instance_types.front().text())->gpu.name)))
      return;
    tagged.node.labels[key] = value;
  }
  for (const auto& [name, amount] : shape.requests.extended) {
    if (model.node.allocatable.get(name) >= amount ||
        (is_known_to_karpenter(name) && name.text() != "vpc.amazonaws.com/PrivateIPv4Address"))
      continue;
    add_tag("resources/" + name.str(), {}, describe(name, amount));
    tagged.node.allocatable.set(name, amount);
  }
  if (tags.empty() || try_on(view, sandbox, tagged, pod)) return;
  finding.stage = GroupStage::Template;
  finding.is_guess = true;
  finding.intent = mistyped.empty() ? 1 : Intent::clear + 1;
  finding.sizing.reset();
  finding.missing_tags = tags;
  finding.fact =
      fmt::format("has no node to copy, so the autoscaler knows it only by its tags, and it lacks {}", describe(tags));
  if (!mistyped.empty()) finding.fact += fmt::format("; its tag {} is a near miss", list_some(mistyped));
}

GroupFinding examine_group(const RunView& view, autoscaler::Sandbox& sandbox, const GroupState& state, PodId pod) {
  const NodeGroup& group = *state.group;
  GroupFinding finding{.state = &state};
  if (group.instance_types.empty() || group.zones.empty()) {
    finding.set(GroupStage::Labels, PendingReason::NoCapacity, "has no instance type that the inputs show");
    return finding;
  }
  const Template model = state.can_scale() ? view.templates()[state] : view.templates().from_tags(group);
  finding.model = model.node;
  finding.model.allocatable = model.free(view.cluster().shapes());
  const ClusterAutoscalerSettings& settings = view.snapshot().cluster_autoscaler;
  const std::int64_t most_nodes = settings.max_nodes_total;
  if (const Refusal refusal = try_on(view, sandbox, model, pod)) {
    finding.rule = refusal.last();
    explain_refusal(view, pod, model, finding);
    if (state.can_scale()) blame_template(view, sandbox, pod, model, finding);
    if (state.can_scale() && finding.stage < GroupStage::Template)
      blame_mixed_sizes(view, sandbox, pod, model, finding);
    if (state.can_scale() && finding.stage < GroupStage::Template && model.copy_of.empty())
      blame_unknown_node(view, sandbox, pod, model, finding);
  } else if (!group.autoscaled) {
    finding.missing_tags = autoscaler::missing_discovery_tags(group, settings);
    finding.set(GroupStage::NotScaled, PendingReason::NoCapacity,
                settings.discovery.empty() && (!settings.listed.empty() || settings.former)
                    ? "would do, but no --nodes flag of the autoscaler names it"
                    : "would do, but the autoscaler does not discover it, as it lacks the tag " +
                          describe(finding.missing_tags));
  } else if (state.headroom() == 0) {
    finding.set(GroupStage::Maximum, PendingReason::PoolLimitReached,
                fmt::format("is at its maximum of {}", counted(static_cast<std::size_t>(group.max_size), "node")));
  } else if (state.backoff) {
    finding.set(GroupStage::Backoff, state.backoff->cause.reason, "cannot grow: " + state.backoff->cause.message);
  } else if (const auto why = autoscaler::why_halted(autoscaler::Health::of(view.cluster()), settings)) {
    finding.set(GroupStage::NotScaled, PendingReason::NodesUnhealthy,
                "would do, but the autoscaler has stopped, as " + *why);
  } else if (const auto health = autoscaler::Health::of(view.cluster(), group.name); !health.is_good(settings)) {
    finding.set(GroupStage::NotScaled, PendingReason::NodesUnhealthy,
                fmt::format("would do, but the autoscaler leaves it alone while {} of its {} nodes are not Ready",
                            health.unready, health.nodes));
  } else if (const auto room = autoscaler::Totals(view.cluster()).room_for(model.node); room.nodes == 0) {
    finding.set(GroupStage::NotScaled, PendingReason::PoolLimitReached, "may not take the cluster past " + room.flag);
  } else if (most_nodes > 0 && !view.log().cut_short) {
    finding.set(GroupStage::NotScaled, PendingReason::PoolLimitReached,
                fmt::format("may not take the cluster past --max-nodes-total={}", most_nodes));
  } else {
    finding.set(GroupStage::None, PendingReason::NotYetPlanned, "could grow for it, but this decision did not");
  }
  return finding;
}

Supplier supplier_of(const RunView& view, const GroupFinding& finding, const Resources& requests) {
  const NodeGroup& group = *finding.state->group;
  Labels labels = finding.model.labels;
  labels.fill_from(group.labels);
  const InstanceType* type =
      group.instance_types.empty() ? nullptr : find_type(view.catalog(), group.instance_types.front().text());
  const Resources devices =
      finding.model.allocatable.filled_from(type != nullptr ? estimate_capacity(*type, {}, {}) : Resources{});
  return {group.name, Selector::of(labels), finding.model.taints,
          std::ranges::all_of(requests.extended, [&](const auto& each) { return devices.get(each.first) > 0; })};
}

}  // namespace

std::vector<GroupFinding> find_group_obstacles(const RunView& view, autoscaler::Sandbox& sandbox, PodId pod,
                                               Intent& intent) {
  std::vector<GroupFinding> findings;
  for (const GroupState& state : view.groups().all()) {
    if (state.group->terminating) continue;
    GroupFinding& finding = findings.emplace_back(examine_group(view, sandbox, state, pod));
    finding.cause.message = fmt::format("node group {} {}", state.group->name, finding.fact);
    if (finding.stage == GroupStage::Backoff && state.backoff) finding.cause.message = state.backoff->cause.message;
    finding.intent += intent.score(pod, supplier_of(view, finding, view.cluster().shape_of(pod).requests));
  }
  std::ranges::stable_sort(findings, std::greater{}, [](const GroupFinding& each) {
    const bool suits = each.stage >= GroupStage::OtherPods && !each.is_guess;
    return std::tuple(each.stage == GroupStage::None, suits, suits && each.intent < Intent::clear ? 0 : each.intent,
                      each.stage);
  });
  if (findings.empty()) return findings;
  GroupFinding& first = findings.front();
  const auto is_out_of_reach = [](const GroupFinding& each) { return each.stage == GroupStage::Volume; };
  if (first.stage == GroupStage::Backoff && first.cause.reason == PendingReason::NoCapacity &&
      std::ranges::any_of(findings, is_out_of_reach))
    first.cause.reason = PendingReason::VolumeZoneHasNoCapacity;
  if (const auto full = std::ranges::count(findings, GroupStage::Maximum, &GroupFinding::stage);
      first.stage == GroupStage::Maximum && full > 1)
    first.cause.message += fmt::format(
        ", and so {} that suit{} it",
        full == 2 ? "is the other group" : fmt::format("are the {} other groups", full - 1), full == 2 ? "s" : "");
  // Where nothing shows which group the pod is meant for, any of these taints may be the one in its way.
  for (const GroupFinding& each : std::span(findings).first(std::min<std::size_t>(findings.size(), 3)).subspan(1)) {
    if (first.stage == GroupStage::Taints && each.stage == first.stage && each.intent == first.intent &&
        each.fact != first.fact)
      first.cause.message += "; " + each.cause.message;
  }
  return findings;
}

}  // namespace sim::detail

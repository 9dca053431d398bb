#include "sim/detail/rules/node_fit.hpp"
#include "sim/detail/rules/volumes.hpp"

#include "analysis/explain/pod_clauses.hpp"

namespace sim::detail {
namespace {

std::optional<Clause> first_broken(const std::vector<Clause>& rules, const Node& node) {
  const Clause* broken = find_if(rules, [&](const Clause& each) { return !reaches(each.alternatives, node.labels); });
  return broken != nullptr ? std::optional(*broken) : std::nullopt;
}

std::optional<Clause> pod_side(const Cluster& cluster, PodId pod, const GroupFinding& finding) {
  const Shape& shape = cluster.shape_of(pod);
  std::optional<Clause> clause;
  if (finding.cause.reason == PendingReason::VolumeZoneHasNoCapacity && finding.hurdle == Hurdle::Backoff) {
    const std::vector<Clause> volumes = volume_clauses(cluster, pod);
    if (!volumes.empty()) clause = volumes.front();
  }
  if (finding.hurdle > Hurdle::Template) return clause;
  if (finding.rule == Rule::NodeAffinity) return first_broken(selector_clauses(cluster, pod), finding.model);
  if (finding.rule == Rule::Resources)
    for_each_shortfall(shape.requests, finding.model.allocatable, {},
                       [&](Symbol name) { clause = request_clause(pod, name, shape.requests.get(name), ""); });
  if (finding.rule > Rule::Resources && finding.rule <= Rule::VolumeZone)
    return first_broken(volume_clauses(cluster, pod), finding.model);
  const SpreadConstraint* spread = find_if(
      shape.spec->spread, [](const auto& each) { return each.required && each.topology_key != label::hostname; });
  if (finding.cause.reason == PendingReason::SpreadCannotBeMet && spread != nullptr)
    return topology_clause(Origin::Spread, pod, spread->topology_key, "");
  const bool anti = finding.rule == Rule::PodAntiAffinity;
  const AffinityTerm* term =
      find_if(shape.spec->affinity, [&](const AffinityTerm& each) { return each.required() && each.anti == anti; });
  if ((anti || finding.rule == Rule::PodAffinity) && term != nullptr)
    return topology_clause(anti ? Origin::AntiAffinity : Origin::Affinity, pod, term->topology_key, "");
  return clause;
}

}  // namespace

std::vector<Clause> group_conflict(const Cluster& cluster, PodId pod, const std::vector<GroupFinding>& findings) {
  constexpr std::size_t most_groups = 4;
  const GroupFinding& first = findings.front();
  std::vector<Clause> clauses;
  if (auto own = pod_side(cluster, pod, first)) clauses.push_back(std::move(*own));
  for (const GroupFinding& each : std::span(findings).first(std::min(findings.size(), most_groups))) {
    if (each.hurdle != first.hurdle || (&each != &first && each.hurdle < Hurdle::Backoff)) break;
    const NodeGroup& group = *each.member->group;
    Clause& clause = clauses.emplace_back(Clause{.subject = Clause::Subject::Object,
                                                 .predicate = each.fact,
                                                 .object = fmt::format("Node group {}", group.name)});
    if (const auto& backoff = each.member->backoff;
        each.hurdle == Hurdle::Backoff && backoff && backoff->reason == PendingReason::NoCapacity) {
      clause.subject = Clause::Subject::Nothing;  // the message of a shortage names the group itself
      clause.predicate = capitalised(backoff->message);
    }
    if (each.hurdle == Hurdle::Maximum) clause.field = "MaxSize";
    if (each.hurdle == Hurdle::Template || each.hurdle == Hurdle::NotScaled)
      clause.field = each.missing_tags.empty() && group.autoscaled ? "AvailabilityZones" : "Tags";
    const Taint* taint = blocking_taint(cluster.shape_of(pod).spec->tolerations, each.model.taints);
    if (each.hurdle == Hurdle::Taints && taint != nullptr)
      std::tie(clause.origin, clause.taint) = std::pair(Origin::Taint, *taint);
  }
  return clauses;
}

Funnel group_funnel(const std::vector<GroupFinding>& findings) {
  constexpr std::array rules{"with its labels",
                             "whose taints it tolerates",
                             "within reach of its volumes",
                             "large enough",
                             "open to it by spread and affinity",
                             "whose template shows that",
                             "that the autoscaler may scale",
                             "that can launch",
                             "below their maximum"};
  Funnel funnel{"groups", {{"node groups", findings.size()}}};
  for (std::size_t i = 0; i < rules.size(); ++i) {
    const auto left = static_cast<std::size_t>(std::ranges::count_if(
        findings, [&](const GroupFinding& each) { return static_cast<std::size_t>(each.hurdle) > i; }));
    if (left < funnel.steps.back().left) funnel.steps.push_back({rules.at(i), left});
  }
  return funnel;
}

}  // namespace sim::detail

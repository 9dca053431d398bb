#include "analysis/explain/groups.hpp"

#include "sim/detail/karpenter/eligibility.hpp"

namespace sim::detail {
namespace {

Clause loose_clause(Run& run, PodId pod, const Diagnosis& diagnosis) {
  const Cause& cause = diagnosis.cause;
  if (const Sign* sign = run.signs().behind(cause))
    return {.predicate = cause.message, .field = sign->field, .object = sign->object};
  if (cause.reason == PendingReason::SchedulingGated)
    return workload_clause(Origin::Gate, pod, {}, "has a scheduling gate", "schedulingGates");
  const NodePool* pool = diagnosis.pool();
  if (pool == nullptr) return workload_clause(Origin::Other, pod, {}, "has no node: " + cause.message, "");
  const bool of_class = cause.reason == PendingReason::NodeClassNotReady;
  return {
      .predicate = cause.message,
      .field = of_class ? "status.conditions" : "",
      .object = of_class ? fmt::format("EC2NodeClass {}", pool->node_class) : fmt::format("NodePool {}", pool->name)};
}

/// The selector for which Karpenter leaves the pod alone.
std::vector<Clause> objectionable_selector(const Cluster& cluster, PodId pod, const Cause& objection) {
  for (const Clause& each : selector_clauses(cluster, pod)) {
    const bool keeps_off = each.key == label::pool && !each.wanted.overlaps(Requirement::exists());
    const auto is_refused = [](const Selector& term) { return karpenter::objection_to_term(term).has_value(); };
    if (keeps_off || std::ranges::any_of(each.alternatives, is_refused))
      return {each, {.predicate = objection.message}};
  }
  return {};
}

Group examine(Run& run, PodId pod, Diagnosis diagnosis) {
  Group group{.diagnosis = std::move(diagnosis)};
  group.reason = group.diagnosis.cause.reason;
  const Finding* finding = group.diagnosis.best_finding();
  const bool sifted = finding != nullptr && finding->pool != nullptr &&
                      run.pools().node_template_of(finding->pool->name) != nullptr &&
                      run.signs().behind(group.diagnosis.cause) == nullptr;
  if (sifted) group.sieve = run.pools().for_finding(pod, *finding);
  if (group.diagnosis.seat == Diagnosis::Seat::Nodes) group.sieve = sieve_nodes(run.domains(), pod);
  if (group.sieve) group.conflict = group.sieve->conflict();
  if (group.diagnosis.seat == Diagnosis::Seat::Groups && run.signs().behind(group.diagnosis.cause) == nullptr)
    group.conflict = group_conflict(run.cluster(), pod, *group.diagnosis.group_findings);
  if (group.diagnosis.seat == Diagnosis::Seat::Claims)
    group.conflict = claim_conflict(run.cluster(), pod, group.reason);
  if (group.diagnosis.seat == Diagnosis::Seat::Elsewhere && group.reason == PendingReason::NoMatchingLabels)
    group.conflict = objectionable_selector(run.cluster(), pod, group.diagnosis.cause);
  if (group.conflict.empty()) {
    group.sieve.reset();
    group.conflict = {loose_clause(run, pod, group.diagnosis)};
  }
  return group;
}

/// Pods with equal keys are reported under one cause. Their requests and the counts of their spreads may differ.
using CauseKey = std::pair<PendingReason, std::vector<std::tuple<Origin, std::string, Symbol, std::string>>>;

CauseKey cause_key_of(const Group& group) {
  CauseKey key{group.reason, {}};
  if (group.reason == PendingReason::ControllersDisagree) return key;
  const bool about_size = group.reason == PendingReason::TooLarge || group.diagnosis.seat == Diagnosis::Seat::Nodes;
  for (const Clause& clause : group.conflict) {
    if (group.involves(Origin::Limit) && clause.origin != Origin::Limit) continue;
    if (clause.origin == Origin::Request && !about_size) continue;
    const bool by_key =
        contains(std::array{Origin::Request, Origin::Spread, Origin::Affinity, Origin::AntiAffinity}, clause.origin);
    key.second.emplace_back(clause.origin, clause.object, clause.key, by_key ? "" : clause.predicate);
  }
  return key;
}

/// Whether one printed list of rules serves both conflicts.
bool reads_alike(const std::vector<Clause>& a, const std::vector<Clause>& b) {
  return std::ranges::equal(a, b, [](const Clause& x, const Clause& y) {
    return x.predicate == y.predicate && x.place == y.place && x.subject == y.subject;
  });
}

}  // namespace

std::vector<Group> find_groups(Run& run, std::span<const PodId> pending) {
  std::map<PodId, std::vector<PodId>> lines;
  for (const PodId pod : pending) {
    const PodId first = run.causes().first_in_line(pod);
    lines[run.is_pending(first) ? first : pod].push_back(pod);
  }
  auto leads = map_to_vector(lines, [](const auto& line) { return line.first; });
  std::ranges::sort(leads, [&](PodId a, PodId b) {
    const Pod& x = *run.cluster()[a].pod;
    const Pod& y = *run.cluster()[b].pod;
    return std::pair(x.ns.text(), std::string_view(x.name)) < std::pair(y.ns.text(), std::string_view(y.name));
  });

  std::vector<Group> groups;
  std::map<CauseKey, std::size_t> by_key;
  // For pods that are alike and have the same cause: their group, and whether they are peers of its sample.
  std::map<std::pair<Likeness, std::string>, std::pair<std::size_t, bool>> known;
  for (const PodId lead : leads) {
    Diagnosis diagnosis =
        run.view().held_back_by(lead) ? Diagnosis{run.causes().of(lead)} : run.causes().diagnose(lead);
    const auto [entry, added] = known.try_emplace({likeness_of(run.cluster(), lead), diagnosis.cause.message});
    if (added) {
      Group own = examine(run, lead, std::move(diagnosis));
      const std::size_t index = by_key.try_emplace(cause_key_of(own), groups.size()).first->second;
      entry->second = {index, index == groups.size() || reads_alike(own.conflict, groups[index].conflict)};
      if (index == groups.size()) groups.push_back(std::move(own));
    }
    Group& group = groups[entry->second.first];
    append(group.pods, lines[lead]);
    group.leads.push_back(lead);
    if (entry->second.second) group.peers.push_back(lead);
  }
  std::ranges::stable_sort(groups, std::greater{}, [](const Group& group) { return group.pods.size(); });
  return groups;
}

}  // namespace sim::detail

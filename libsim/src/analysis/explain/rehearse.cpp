#include "sim/analysis/rehearse.hpp"

#include "sim/base/parallel.hpp"
#include "sim/base/stopwatch.hpp"

#include "analysis/commands/parts.hpp"
#include "analysis/fixes/steps.hpp"
#include "analysis/report/caveats.hpp"
#include "analysis/report/omissions.hpp"
#include "analysis/report/plan_report.hpp"

namespace sim {
namespace {

using namespace detail;

std::vector<OfferingPattern> usual_faults(Run& base) {
  std::set<std::string> zones;
  std::set<std::string> families;
  const Cluster& cluster = base.cluster();
  for (const NodeId id : cluster.nodes()) {
    if (cluster[id].phase == NodePhase::Gone) continue;
    zones.insert(cluster[id].node->labels.get(label::zone).str());
    families.emplace(TypeName(cluster[id].node->labels.get(label::instance_type).text()).family);
  }
  for (const PodId pod : cluster.pods()) {
    for (const Constraint& each : volume_constraints(cluster, pod)) {
      if (const Symbol* zone = each.wanted.only_value()) zones.insert(zone->str());
    }
  }
  zones.erase("");
  families.erase("");
  std::vector<OfferingPattern> faults;
  for (const char* capacity : {"*", "spot"}) {
    for (const std::string& zone : zones) faults.push_back({capacity, zone});
  }
  faults.push_back({"spot"});
  for (const std::string& family : families) faults.push_back({.instance_type = family + ".*"});
  return faults;
}

HourlyPrice cost_of_nodes(Run& run) {
  HourlyPrice total = run.added_cost();
  for (const NodeId id : IdRange<NodeId>{run.snapshot().nodes.size()}) total += run.view().price_of(id);
  return total;
}

struct Baseline {
  std::set<std::string> pending;
  HourlyPrice cost;
};

FaultOutcome rehearse_fault(const OfferingPattern& fault, const Snapshot& healthy, const Catalog& catalog,
                            Options options, const Baseline& baseline) {
  FaultOutcome outcome{.fault = to_string(fault)};
  const Snapshot snapshot = after_fault(fault, healthy, outcome);
  options.unavailable.push_back(fault);
  Run run(snapshot, catalog, options);
  std::vector<PodId> pending = run.pending();
  std::erase_if(pending, [&](PodId id) {
    const Pod& pod = *run.cluster()[id].pod;
    return pod.owner.kind == WorkloadKind::DaemonSet || baseline.pending.contains(pod.full_name());
  });
  outcome.pending_pods = pending.size();
  outcome.new_nodes = run.view().log().launches.size();
  outcome.added_cost = run.added_cost();
  for (NodeId id(snapshot.nodes.size()); id.index() < run.snapshot().nodes.size(); id = NodeId(id.index() + 1)) {
    ++outcome.new_nodes;  // a group has replaced an instance by itself
    outcome.added_cost += run.view().price_of(id);
  }
  outcome.extra_cost = {cost_of_nodes(run).nano_usd - baseline.cost.nano_usd};
  const std::vector<PendingGroup> groups = find_groups(run, pending);
  for (const PendingGroup& group : groups) outcome.causes.push_back(describe_cause(run, group));
  fixes::add_fixes(snapshot, run, groups, outcome.causes);
  return outcome;
}

}  // namespace

Rehearsal rehearse(const Snapshot& snapshot, const Catalog& catalog, const Options& given,
                   const std::vector<OfferingPattern>& faults) {
  const Stopwatch whole;
  const Options options = with_type_cache(given, catalog);
  Run base(snapshot, catalog, options);
  const Snapshot completed = with_groups_known(snapshot, catalog, options);
  Baseline baseline{.cost = cost_of_nodes(base)};
  for (const PodId id : base.pending()) {
    if (const Pod& pod = *base.cluster()[id].pod; pod.owner.kind != WorkloadKind::DaemonSet)
      baseline.pending.insert(pod.full_name());
  }
  Rehearsal result{.risks = find_risks(base),
                   .already_pending = baseline.pending.size() + (snapshot.edited ? 0 : stuck_pods(base).size()),
                   .price_source = catalog.price_source,
                   .warnings = base.warnings(),
                   .not_checked = list_omissions(base.snapshot(), options),
                   .simulated = scope_of(base.snapshot()),
                   .scene = draw_scene(base.view())};
  Warnings warnings;
  for (const OfferingPattern& fault : faults) warn_of_pattern(fault, completed, catalog, warnings);
  warnings.append_to(result.warnings);

  const std::vector<OfferingPattern> played = faults.empty() ? usual_faults(base) : faults;
  Options each = options;
  if (played.size() > 1) each.budget.threads = 1;
  result.faults.resize(played.size());
  parallel_jobs(played.size(), options.budget.threads, [&](std::size_t i) {
    result.faults[i] = rehearse_fault(played[i], completed, catalog, each, baseline);
  });
  result.timing.solve_seconds = whole.seconds();
  return result;
}

}  // namespace sim

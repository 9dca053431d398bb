#include "analysis/review/trial.hpp"

#include "sim/analysis/cost.hpp"
#include "sim/analysis/rehearse.hpp"
#include "sim/analysis/replay.hpp"
#include "sim/base/parallel.hpp"
#include "sim/detail/cluster/owners.hpp"

#include "analysis/commands/parts.hpp"
#include "analysis/diagnosis/launch_evidence.hpp"
#include "analysis/explain/run.hpp"
#include "control/cluster_autoscaler/discovery.hpp"

namespace sim::detail::reviewing {
namespace {

bool is_karpenters_controller(const Workload& workload) {
  return is_karpenter(*workload.pod.spec, workload.name.text());
}

bool is_groups_controller(const Workload& workload) { return is_cluster_autoscaler(*workload.pod.spec); }

/// Whether the change deletes a controller's Deployment, or scales it to zero.
bool is_stopped(const Change& change, bool (*is_controller)(const Workload&)) {
  const auto runs = [&](const Workload& each) {
    return each.kind == WorkloadKind::Deployment && each.replicas > 0 && is_controller(each);
  };
  return std::ranges::any_of(change.before.snapshot.workloads, runs) &&
         std::ranges::none_of(change.after.snapshot.workloads, runs);
}

autoscaler::ActiveAutoscalers autoscalers_of(Snapshot snapshot, const Catalog& catalog, const Options& options) {
  Warnings given_by_the_run;
  return autoscaler::discover_node_groups(snapshot, catalog, options, given_by_the_run);
}

Autoscaler named(autoscaler::ActiveAutoscalers active) {
  if (active.karpenter) return active.cluster_autoscaler ? Autoscaler::Both : Autoscaler::Karpenter;
  return active.cluster_autoscaler ? Autoscaler::ClusterAutoscaler : Autoscaler::None;
}

/// Cluster Autoscaler does not stop because a first NodePool comes, though detection would take it to.
std::array<Autoscaler, 2> autoscalers_on_both_sides(const Change& change, const Catalog& catalog,
                                                    const Options& options) {
  const autoscaler::ActiveAutoscalers before = autoscalers_of(change.before.snapshot, catalog, options);
  autoscaler::ActiveAutoscalers after = autoscalers_of(change.after.snapshot, catalog, options);
  // EKS runs the Karpenter of Auto Mode.
  after.karpenter &= !is_stopped(change, is_karpenters_controller) ||
                     std::ranges::any_of(change.after.snapshot.pools, &NodePool::is_auto);
  after.cluster_autoscaler =
      (after.cluster_autoscaler || before.cluster_autoscaler) && !is_stopped(change, is_groups_controller);
  return {named(before), named(after)};
}

void count(const std::string& workload, const Cause& cause, UnplacedByWorkload& unplaced) {
  ++unplaced.try_emplace(workload, Unplaced{0, cause}).first->second.pods;
}

UnplacedByWorkload unplaced_in(Run& run) {
  UnplacedByWorkload unplaced;
  for (const PodId id : run.pending()) {
    if (!run.cluster()[id].is_daemon)
      count(run.cluster().shapes().owners().workload_name(*run.cluster()[id].pod), run.causes().of(id), unplaced);
  }
  return unplaced;
}

/// CronJobs that run together may meet a quota or a limit that none meets alone, and then one only waits for another.
UnplacedByWorkload with_cron_jobs_in_turn(UnplacedByWorkload together, const SideOutcome& side, const Snapshot& start,
                                          const Catalog& catalog) {
  const auto meets_a_ceiling = [](const auto& each) {
    const PendingReason reason = each.second.cause.reason;
    return reason == PendingReason::QuotaExceeded || reason == PendingReason::PoolLimitReached ||
           reason == PendingReason::NoCapacity;
  };
  if (start.cron_jobs.size() < 2 || std::ranges::none_of(together, meets_a_ceiling)) return together;
  const auto unplaced_with = [&](std::vector<CronJob> cron_jobs) {
    const Snapshot demand{.scalers = start.scalers, .cron_jobs = std::move(cron_jobs)};
    Run run(with_all_nodes_replaced(side.settled(), demand, catalog, side.options), catalog, side.options);
    return unplaced_in(run);
  };
  UnplacedByWorkload in_turn = unplaced_with({});
  for (const CronJob& cron : start.cron_jobs) {
    const auto own = together.find(key_of(cron.job));
    if (own == together.end()) continue;
    if (meets_a_ceiling(*own)) {
      in_turn.merge(unplaced_with({cron}));
    } else {
      in_turn.insert(*own);
    }
  }
  return in_turn;
}

SideOutcome play(const Scenario& scenario, const Catalog& catalog, Options options) {
  SideOutcome outcome{.replay =
                          replay(held_still(scenario), catalog, options, {.timeline = false, .final_snapshot = true})};
  options.scales.clear();
  outcome.options = std::move(options);
  outcome.bill = cost(outcome.settled(), catalog, outcome.options).bill;
  for (const PendingPod& each : outcome.replay.pending) {
    if (each.cause.reason != PendingReason::NotYetPlanned) count(each.pod.workload, each.cause, outcome.pending);
  }
  Run rebuilt(with_all_nodes_replaced(outcome.settled(), scenario.snapshot, catalog, outcome.options), catalog,
              outcome.options);
  outcome.standing.emplace(rebuilt.view());
  outcome.irreplaceable = with_cron_jobs_in_turn(unplaced_in(rebuilt), outcome, scenario.snapshot, catalog);
  return outcome;
}

}  // namespace

Scenario held_still(Scenario scenario) {
  Snapshot& snapshot = scenario.snapshot;
  snapshot.cron_jobs.clear();
  std::erase_if(snapshot.scalers, [](const Scaler& each) {
    return std::ranges::count(each.metrics, ScalingMetric::Target::Schedule, &ScalingMetric::kind) > 0;
  });
  for (NodePool& pool : snapshot.pools) pool.expire_after.reset();
  for (NodeClaim& claim : snapshot.node_claims) claim.expire_after.reset();
  return scenario;
}

ReviewTrial run_trial(const Change& change, const Catalog& catalog, const Options& options) {
  const std::array<Autoscaler, 2> autoscalers = autoscalers_on_both_sides(change, catalog, options);
  const bool is_empty = std::ranges::all_of(change.objects, &ChangedObject::is_rejected);
  ReviewTrial trial{.stops_karpenter = is_stopped(change, is_karpenters_controller)};
  parallel_jobs(is_empty ? 1 : 2, options.budget.threads, [&](std::size_t side) {
    Options own = options;
    own.autoscaler = autoscalers.at(side);
    (side == 0 ? trial.before : trial.after) = play(side == 0 ? change.before : change.after, catalog, std::move(own));
  });
  if (is_empty) trial.after = trial.before;
  for (const Replay::Node& node : trial.before.replay.nodes) {
    if (!node.outdated_by.empty()) trial.outdated_before.emplace(node.name, node.removed.has_value());
  }
  return trial;
}

std::vector<Review::Exposure> find_exposures(const ReviewTrial& trial, const Catalog& catalog) {
  std::set<std::string> zones;
  for (const SideOutcome* side : {&trial.before, &trial.after}) {
    for (const Node& node : side->settled().nodes) zones.insert(node.labels.get(label::zone).str());
  }
  zones.erase("");
  std::vector<OfferingPattern> faults = map_to_vector(zones, [](const std::string& zone) {
    return OfferingPattern{"*", zone};
  });
  faults.push_back({"spot"});
  const auto rehearsed = [&](const SideOutcome& side) {
    // A repository often lacks the nodes that an autoscaler runs on. It is taken to run, as in the replay.
    Snapshot cluster = side.settled();
    std::erase_if(cluster.pods, [](const Pod& each) {
      return each.node.empty() && is_autoscaler(*each.spec, deployment_name_of(each.owner.name.text()));
    });
    return rehearse(cluster, catalog, side.options, faults).faults;
  };
  const std::vector<FaultOutcome> before = rehearsed(trial.before);
  const std::vector<FaultOutcome> after =
      trial.after.replay.final_snapshot == trial.before.replay.final_snapshot ? before : rehearsed(trial.after);
  std::vector<Review::Exposure> exposures;
  for (std::size_t i = 0; i < faults.size(); ++i)
    exposures.push_back({before[i].fault, before[i].pending_pods, after[i].pending_pods});
  return exposures;
}

}  // namespace sim::detail::reviewing

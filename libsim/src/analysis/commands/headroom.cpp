#include "sim/analysis/headroom.hpp"

#include "sim/base/parallel.hpp"
#include "sim/base/stopwatch.hpp"
#include "sim/detail/workloads/displacement.hpp"
#include "sim/detail/workloads/scaling.hpp"

#include "analysis/commands/parts.hpp"
#include "analysis/diagnosis/root_cause.hpp"
#include "analysis/report/caveats.hpp"
#include "analysis/report/omissions.hpp"

namespace sim {
namespace {

using namespace detail;

constexpr const char* no_replicas =
    "there are no replicas to multiply; give a cluster whose workloads run, or set some with --scale";

/// A multiple, in hundredths.
using Percent = std::int64_t;

double multiple_of(Percent percent) { return static_cast<double>(percent) / 100; }

Options at_multiple(Options options, std::vector<Scale> workloads, Percent percent) {
  for (Scale& each : workloads) std::tie(each.amount, each.multiply) = std::pair(multiple_of(percent), true);
  append(options.scales, workloads);
  return options;
}

/// What stops a pod, and how to take it away. `lift` is empty if that takes a change to the pod.
struct Stopper {
  std::string object;
  std::function<void(Snapshot&)> lift;
};

Stopper limits_of(Symbol pool) {
  return {"NodePool " + pool.str(), [pool](Snapshot& snapshot) { find_named(snapshot.pools, pool)->limits = {}; }};
}

/// Karpenter tests a limit on `nodes` only between decisions, so one batch of pods can pass it. Pods that come in turn
/// cannot, and so the pods of the nodes beyond it count as stopped.
std::map<PodId, const NodePool*> pods_past_node_limits(const RunView& view) {
  std::map<PodId, const NodePool*> pods;
  for (const NodePool& pool : view.snapshot().pools) {
    const std::int64_t limit = pool.limits.get(resource::nodes, max_quantity);
    if (limit == max_quantity) continue;
    std::int64_t nodes = std::ssize(filtered(view.cluster().nodes(), [&](NodeId id) {
      const NodeState& state = view.cluster()[id];
      return state.phase != NodePhase::Gone && state.node->labels.get(label::pool) == pool.name;
    }));
    const std::vector<Launch>& launches = view.log().launches;
    for (auto launch = launches.rbegin(); launch != launches.rend() && nodes > limit; ++launch) {
      if (launch->by_group || launch->pool->name != pool.name) continue;
      --nodes;
      for (const PodId pod : view.cluster()[launch->node].pods) {
        if (!view.cluster()[pod].is_daemon) pods[pod] = &pool;
      }
    }
  }
  return pods;
}

Cause node_limit_of(const NodePool& pool) {
  return {PendingReason::PoolLimitReached,
          fmt::format("NodePool {} is limited to {}, which Karpenter passes only for pods that come all at once",
                      pool.name, counted(pool.limits.get(resource::nodes), "node"))};
}

Stopper size_limit_of(const Diagnosis& found) {
  if (found.location == Diagnosis::Location::Pools && found.pool() != nullptr) return limits_of(found.pool()->name);
  if (found.group_findings == nullptr) return {};
  const GroupFinding& finding = found.group_findings->front();
  if (finding.stage == GroupStage::Maximum) {
    const std::string name = finding.state->group->name.str();
    return {"NodeGroup " + name, [name](Snapshot& snapshot) {
              constexpr std::int64_t any_size = 50'000;
              snapshot.group_patches.push_back({.name = name, .max_size = any_size});
            }};
  }
  return {"Cluster Autoscaler", [](Snapshot& snapshot) {
            ClusterAutoscalerSettings& settings = snapshot.cluster_autoscaler;
            const ClusterAutoscalerSettings usual;
            std::tie(settings.max_nodes_total, settings.cores, settings.memory, settings.gpus) =
                std::tie(usual.max_nodes_total, usual.cores, usual.memory, usual.gpus);
          }};
}

Stopper quota_of(const Cause& cause, const Snapshot& known) {
  const auto is_named = [&](const std::string& object) {
    return cause.message.find(object + " ") != std::string::npos;
  };
  const auto title = [](const ResourceQuota& each) { return fmt::format("ResourceQuota {}/{}", each.ns, each.name); };
  for (const std::string& object : map_to_vector(known.quotas, title)) {
    if (is_named(object))
      return {object, [=](Snapshot& snapshot) {
                std::erase_if(snapshot.quotas, [&](const auto& each) { return title(each) == object; });
              }};
  }
  for (const std::string& code : map_to_vector(known.account.quotas, &ServiceQuota::code)) {
    if (is_named(code))
      return {"EC2 quota " + code, [=](Snapshot& snapshot) {
                std::erase_if(snapshot.account.quotas, [&](const auto& each) { return each.code == code; });
              }};
  }
  return {};
}

Stopper stopper_of(const Diagnosis& found, const Snapshot& known) {
  switch (found.cause.reason) {
    case PendingReason::PoolLimitReached: return size_limit_of(found);
    case PendingReason::QuotaExceeded: return quota_of(found.cause, known);
    case PendingReason::SubnetFull:
      return {"the subnets", [](Snapshot& snapshot) {
                constexpr std::int64_t any_number = 10'000'000;
                for (Subnet& each : snapshot.account.subnets) each.free_addresses = any_number;
              }};
    default: return {};
  }
}

/// Finds one ceiling after another. Each is then lifted, or else the workloads that it stops are no longer counted.
class CeilingSearch {
 public:
  using Tolerated = std::map<std::string, std::size_t>;

  CeilingSearch(Snapshot snapshot, const Catalog& catalog, Options options, const std::vector<Scale>& workloads,
                Percent most)
      : snapshot_(std::move(snapshot)),
        catalog_(catalog),
        options_(std::move(options)),
        workloads_(workloads),
        most_(most) {}

  /// From now on, the pods that are Pending without the growing workloads do not count. Returns how many they are.
  std::size_t tolerate_others() {
    const Probe alone = probe(0);
    for (const PodId pod : alone.pending) ++tolerated_[workload_of(alone, pod)];
    return alone.pending.size();
  }

  Headroom::Limit run(std::size_t most_ceilings) && {
    Headroom::Limit limit;
    for (Percent whole = 0;;) {
      const std::optional<Probe> stopped = climb(whole);
      if (limit.ceilings.empty()) limit.multiple = multiple_of(whole);
      if (!stopped) break;
      note_ceilings(*stopped, multiple_of(whole), limit.ceilings);
      limit.is_cut = limit.ceilings.size() >= most_ceilings;
      if (limit.is_cut) break;
    }
    return limit;
  }

 private:
  struct Probe {
    std::unique_ptr<Options> options;  // which the run refers to
    std::shared_ptr<const RunView> view;
    std::vector<PodId> pending;
    std::map<PodId, const NodePool*> past_limits;  // they count as Pending
  };

  static std::string workload_of(const Probe& probe, PodId pod) {
    return probe.view->cluster().shapes().owners().workload_name(*probe.view->cluster()[pod].pod);
  }

  [[nodiscard]] Probe probe(Percent percent) const {
    Probe result{std::make_unique<Options>(at_multiple(options_, workloads_, percent))};
    result.view = simulate(snapshot_, catalog_, *result.options);
    result.past_limits = pods_past_node_limits(*result.view);
    Tolerated seen;
    for (const PodId pod : result.view->cluster().snapshot_pods()) {
      if (!result.view->record(pod).waits() && !result.past_limits.contains(pod)) continue;
      const std::string workload = workload_of(result, pod);
      if (++seen[workload] > entry_or_empty(tolerated_, workload)) result.pending.push_back(pod);
    }
    return result;
  }

  /// Raises `whole` to within a hundredth of the next ceiling, and returns a run just beyond that.
  std::optional<Probe> climb(Percent& whole) const {
    std::optional<Probe> stopped;
    Percent beyond = 0;
    while (whole < most_) {
      const bool is_found = stopped && beyond - whole <= std::max<Percent>(whole / 100, 1);
      // Packing is not monotone, so a larger multiple may run whole again.
      const Percent tenth_more = std::min((whole * 11 + 9) / 10, most_);
      if (is_found && tenth_more <= beyond) break;
      const Percent next = is_found  ? tenth_more
                           : stopped ? (whole + beyond) / 2
                                     : std::min(whole < 100 ? 100 : 2 * whole, most_);
      Probe result = probe(next);
      if (result.pending.empty()) {
        whole = next;
        if (is_found) stopped.reset();
      } else if (is_found) {
        break;
      } else {
        beyond = next;
        stopped = std::move(result);
      }
    }
    return stopped;
  }

  void note_ceilings(const Probe& stopped, double multiple, std::vector<Headroom::Ceiling>& ceilings) {
    RootCauses causes(*stopped.view);
    const auto earlier = static_cast<std::ptrdiff_t>(ceilings.size());
    std::set<std::string> workloads;
    for (const PodId pod : stopped.pending) {
      const std::string workload = workload_of(stopped, pod);
      if (!workloads.insert(workload).second) continue;
      const NodePool* full = entry_or_empty(stopped.past_limits, pod);
      const Diagnosis found =
          full != nullptr ? Diagnosis{node_limit_of(*full)} : causes.diagnose(causes.first_in_line(pod));
      const Stopper stopper = full != nullptr ? limits_of(full->name) : stopper_of(found, snapshot_);
      const std::string object = stopper.lift ? stopper.object : workload;
      const auto known = std::ranges::find_if(ceilings, [&](const Headroom::Ceiling& each) {
        return each.object == object && each.cause.reason == found.cause.reason;
      });
      const bool was_lifted_in_vain = known - ceilings.begin() < earlier;
      if (!stopper.lift || was_lifted_in_vain) tolerated_[workload] = std::numeric_limits<std::size_t>::max();
      if (known == ceilings.end()) {
        ceilings.push_back({multiple, found.cause, object, {workload}});
        if (stopper.lift) stopper.lift(snapshot_);
      } else if (!was_lifted_in_vain) {
        known->workloads.push_back(workload);
      }
    }
  }

  Snapshot snapshot_;
  const Catalog& catalog_;
  Options options_;
  const std::vector<Scale>& workloads_;
  Percent most_;
  Tolerated tolerated_;
};

/// The pods without a controller that a run preempts.
std::vector<std::string> lost_pods(const Snapshot& snapshot, const Catalog& catalog, const Options& options) {
  std::vector<std::string> names;
  if (std::ranges::none_of(snapshot.pods, workloads::is_lost)) return names;
  const auto run = simulate(snapshot, catalog, options);
  for (const Displacement& each : run->log().displacements) {
    const Pod& pod = *run->cluster()[each.pod].pod;
    if (each.preemptor && workloads::is_lost(pod)) names.push_back(pod.full_name());
  }
  return names;
}

/// Nothing times any multiple would run whole.
void check_replicas(const Snapshot& snapshot, const std::vector<Scale>& workloads) {
  const auto grows = [&](const Workload& workload) {
    return workload.replicas > 0 && workload.kind != WorkloadKind::DaemonSet &&
           std::ranges::any_of(workloads, [&](const Scale& each) { return workloads::is_scaled_by(each, workload); });
  };
  if (std::ranges::none_of(snapshot.workloads, grows)) throw InputError(no_replicas);
}

/// A run of this many pods takes about a second.
Percent usual_bound(const RunView& today) {
  constexpr Percent ample_pods = 50'000;
  const auto pods = static_cast<Percent>(today.cluster().snapshot_pods().count);
  return 100 * std::clamp<Percent>(ample_pods / (pods + 1), 3, 100);
}

}  // namespace

Headroom headroom(const Snapshot& snapshot, const Catalog& catalog, const Options& given,
                  const HeadroomOptions& headroom_options) {
  constexpr std::size_t most_ceilings = 8;
  constexpr std::size_t most_without_a_zone = 3;
  if (given.packer || given.rounds)
    throw InputError("headroom is what the real controllers reach, so it takes no packer and no number of rounds");
  const Stopwatch stopwatch;
  Options options = with_type_cache(given, catalog);
  options.keeps_scene = false;
  const bool grows_all = headroom_options.workloads.empty();
  const std::vector<Scale> workloads =
      grows_all ? std::vector{Scale{.ns = "*", .name = "*"}} : headroom_options.workloads;
  const Options at_one = at_multiple(options, workloads, 100);
  const auto is_daemon_set = [](const Workload& each) { return each.kind == WorkloadKind::DaemonSet; };
  if (std::ranges::all_of(snapshot.workloads, is_daemon_set) &&
      std::ranges::none_of(snapshot.pods, workloads::moves_elsewhere))
    throw InputError(no_replicas);
  const auto today = simulate(snapshot, catalog, at_one);
  check_replicas(today->snapshot(), workloads);
  const Percent most = headroom_options.up_to ? std::llround(*headroom_options.up_to * 100) : usual_bound(*today);
  Warnings warnings = today->warnings();
  warn_of_mismatches(*today, options, warnings);
  if (today->autoscales()) warn_of_launch_failures(snapshot, warnings);
  for (const PodId id : today->cluster().snapshot_pods()) {
    const Pod& pod = *today->cluster()[id].pod;
    if (pod.unschedulable && !today->record(id).waits())
      warnings.add("pods that are Pending now are taken to get a node; `provsim explain` says what may stop them",
                   "Pod " + pod.full_name());
  }
  Headroom result{.tried_up_to = multiple_of(most),
                  .unchecked_ceilings = unchecked_ceilings(*today),
                  .price_source = catalog.price_source,
                  .warnings = ranked_warnings(snapshot, warnings),
                  .not_checked = list_omissions(today->snapshot(), options),
                  .simulated = scope_of(today->snapshot())};

  std::set<std::string> zones{""};
  for (const NodeId id : today->cluster().nodes())
    zones.insert(today->cluster()[id].node->labels.get(label::zone).str());
  std::vector<Headroom::Limit> limits(zones.size());
  const unsigned threads = std::exchange(options.budget.threads, 1);
  parallel_jobs(zones.size(), threads, [&](std::size_t i) {
    const std::string& zone = *std::next(zones.begin(), static_cast<std::ptrdiff_t>(i));
    Options own = options;
    FaultOutcome unused;
    if (!zone.empty()) own.unavailable.push_back({"*", zone});
    CeilingSearch search(
        zone.empty() ? snapshot
                     : after_fault(own.unavailable.back(), with_groups_known(snapshot, catalog, options), unused),
        catalog, own, workloads, most);
    const std::size_t others = grows_all ? 0 : search.tolerate_others();
    if (zone.empty()) result.pods_pending_in_any_case = others;
    limits[i] = std::move(search).run(zone.empty() ? most_ceilings : most_without_a_zone);
    limits[i].lost_zone = zone;
  });
  result.whole = std::move(limits.front());
  result.whole.lost_pods =
      lost_pods(snapshot, catalog, at_multiple(options, workloads, std::llround(result.whole.multiple * 100)));
  result.without_zones.assign(limits.begin() + 1, limits.end());
  result.timing.solve_seconds = stopwatch.seconds();
  return result;
}

}  // namespace sim

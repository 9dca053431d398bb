#include "analysis/tune/screen.hpp"

#include "sim/analysis/rehearse.hpp"

#include "analysis/commands/parts.hpp"

namespace sim::detail::tuning {
namespace {

Options for_screening(Options options) {
  options.scales.clear();
  options.advise = Advise::Never;
  options.budget.threads = 1;
  return options;
}

/// A workload that ends the replay at zero may have run during it.
Snapshot with_every_workload(Snapshot snapshot) {
  for (Workload& each : snapshot.workloads) {
    const bool may_wake = each.kind == WorkloadKind::Deployment || each.kind == WorkloadKind::StatefulSet;
    if (may_wake && each.replicas == 0) each.replicas = 1;
  }
  return snapshot;
}

}  // namespace

Screen::Screen(const Snapshot& start, const Snapshot& end, const Catalog& catalog, Options options,
               const TuneOptions& tune_options)
    : catalog_(catalog),
      options_(for_screening(with_type_cache(std::move(options), catalog))),
      tune_options_(tune_options),
      rebuilt_(with_every_workload(with_all_nodes_replaced(end, start, catalog, options_))),
      standing_(*simulate(rebuilt_, catalog, options_)),
      exposure_(exposure_of(rebuilt_)) {}

/// Many candidates differ only in settings that these tests do not read.
template <class Test>
bool Screen::remembered(std::map<Key, bool>& answers, const Edits& edits, Test test) {
  Key key;
  for (const auto& [before, after] : edits.pools) {
    if (before.requirements != after.requirements || before.weight != after.weight)
      key.emplace_back(after.name, after.requirements, after.weight);
  }
  if (key.empty()) return true;
  if (const std::scoped_lock lock(mutex_); answers.contains(key)) return answers.at(key);
  Snapshot snapshot = rebuilt_;
  for (const auto& [name, requirements, weight] : key) {
    if (NodePool* pool = find_named(snapshot.pools, name))
      std::tie(pool->requirements, pool->weight) = std::tie(requirements, weight);
  }
  const bool answer = test(std::move(snapshot));
  const std::scoped_lock lock(mutex_);
  return answers[key] = answer;
}

bool Screen::is_harmless(const Edits& edits) {
  return remembered(harmless_, edits, [&](Snapshot snapshot) {
    const fixes::Standing after(*simulate(std::move(snapshot), catalog_, options_));
    return !fixes::is_harmful(standing_, after) && std::ranges::none_of(after.pools, [&](const auto& each) {
      return adds_risk(entry_or_empty(standing_.pools, each.first), each.second, tune_options_);
    });
  });
}

bool Screen::is_as_resilient(const Edits& edits) {
  return remembered(resilient_, edits, [&](const Snapshot& snapshot) {
    return std::ranges::equal(exposure_of(snapshot), exposure_, std::less_equal{});
  });
}

Screen::Exposure Screen::exposure_of(const Snapshot& snapshot) const {
  Exposure worst{};
  for (const FaultOutcome& each : rehearse(snapshot, catalog_, options_).faults) {
    std::size_t& kind = worst.at(each.fault.starts_with("spot/") ? 0 : each.fault.starts_with("*/*/") ? 1 : 2);
    kind = std::max(kind, each.pending_pods);
  }
  return worst;
}

bool does_harm(const std::vector<Replay::Figure>& summary, const std::vector<Replay::Figure>& today) {
  const auto never_settles = [](const auto& run) { return Replay::figure_in(run, "loops") >= endless_loops; };
  const auto stops_more_pods = [&](const Replay::Figure& each) {
    // How many pods a fault catches is chance, and shows in the waiting.
    constexpr std::array of_faults{"NoCapacity",      "VolumeZoneHasNoCapacity", "LaunchDenied",
                                   "NodeNeverJoined", "AutoscalerDown",          "NodesUnhealthy"};
    if (each.name != "waitsByReason" || each.key == "NotYetPlanned") return false;
    const double usual = Replay::figure_in(today, each.name, each.key);
    return each.value > 1.1 * usual && (usual == 0 || !contains(of_faults, each.key));
  };
  return Replay::figure_in(summary, "pendingPods") > Replay::figure_in(today, "pendingPods") ||
         std::ranges::any_of(summary, stops_more_pods) || (never_settles(summary) && !never_settles(today));
}

}  // namespace sim::detail::tuning

#include "sim/analysis/compare.hpp"

#include "sim/analysis/predict.hpp"
#include "sim/analysis/replay.hpp"
#include "sim/analysis/seeds.hpp"
#include "sim/base/parallel.hpp"
#include "sim/base/stopwatch.hpp"

#include "analysis/commands/parts.hpp"
#include "control/cluster_autoscaler/discovery.hpp"

namespace sim {
namespace {

/// Adds NodePools in place of the snapshot's node groups. `first` keeps those of the first variant that gets any.
void derive_pools(Snapshot& snapshot, const Catalog& catalog, const Options& options,
                  std::shared_ptr<const detail::Edits>& first, const std::vector<NodeGroup>& retired = {}) {
  const auto derived =
      std::make_shared<const detail::Edits>(detail::add_equivalent_pools(snapshot, catalog, options, retired));
  if (!first && !derived->pools.empty()) first = derived;
}

void add_unseen(std::vector<std::string>& seen, const std::vector<std::string>& lines) {
  for (const std::string& line : lines) {
    if (!detail::contains(seen, line)) seen.push_back(line);
  }
}

bool ever_has_pools(const Scenario& scenario) {
  return !scenario.snapshot.pools.empty() || std::ranges::any_of(scenario.events, [](const ScenarioEvent& event) {
    const auto* apply = std::get_if<ScenarioEvent::Apply>(&event.action);
    return apply != nullptr && !apply->objects->pools.empty();
  });
}

/// Karpenter takes over at the start: the groups are deleted, so their nodes drain and their pods move.
void migrate(ReplayVariant& variant, std::shared_ptr<const detail::Edits>& first) {
  Scenario& scenario = variant.scenario;
  const bool has_pools = ever_has_pools(scenario);
  // A scenario that brings its first NodePool later plays its own migration.
  if (has_pools && scenario.snapshot.pools.empty()) return;
  const std::vector<NodeGroup> retired = detail::groups_to_retire(scenario.snapshot, variant.catalog, variant.options);
  if (!has_pools) derive_pools(scenario.snapshot, variant.catalog, variant.options, first, retired);
  for (const NodeGroup& group : retired) {
    scenario.events.insert(scenario.events.begin(), {.action = ScenarioEvent::Delete{"NodeGroup", "", group.name.str()},
                                                     .origin = variant.name});
  }
}

}  // namespace

std::vector<Variant> usual_variants(const Snapshot& snapshot, const Catalog& catalog, const Options& options) {
  Snapshot completed = snapshot;
  detail::Warnings given_by_the_runs;
  const detail::autoscaler::ActiveAutoscalers active =
      detail::autoscaler::discover_node_groups(completed, catalog, options, given_by_the_runs);
  std::vector<Variant> variants;
  const auto add = [&](const char* name, Autoscaler autoscaler) -> Options& {
    variants.push_back({name, snapshot, options});
    variants.back().options.autoscaler = autoscaler;
    return variants.back().options;
  };
  const bool has_groups = active.cluster_autoscaler || (!completed.node_groups.empty() && snapshot.pools.empty());
  if (active.karpenter && active.cluster_autoscaler) add("both", Autoscaler::Both);
  if (has_groups) add("cluster-autoscaler", Autoscaler::ClusterAutoscaler);
  add("karpenter", Autoscaler::Karpenter);
  if (!has_groups) add("packer best", Autoscaler::Karpenter).packer = packing::Registry::built_in()["best"];
  return variants;
}

Comparison compare(std::vector<Variant> variants, const Catalog& catalog) {
  const detail::Stopwatch whole;
  Comparison result{.price_source = catalog.price_source};
  for (Variant& variant : variants) {
    Options& options = variant.options;
    options.advise = Advise::Never;
    if (variant.snapshot.pools.empty() && (options.autoscaler == Autoscaler::Karpenter || options.packer)) {
      options.autoscaler = Autoscaler::Karpenter;
      derive_pools(variant.snapshot, catalog, options, result.derived);
    }
    const Plan& plan =
        result.entries
            .emplace_back(Comparison::Entry{variant.name, predict(std::move(variant.snapshot), catalog, options)})
            .plan;
    result.timing.solve_seconds += plan.timing.solve_seconds;
    add_unseen(result.warnings, plan.warnings);
    detail::append(result.not_checked, plan.not_checked);
    result.simulated = result.entries.front().plan.simulated;
  }
  detail::sort_unique(result.not_checked);
  result.timing.analysis_seconds = whole.seconds() - result.timing.solve_seconds;
  return result;
}

ReplayComparison compare_replays(std::vector<ReplayVariant> variants, unsigned threads) {
  const detail::Stopwatch whole;
  ReplayComparison result{.entries = std::vector<ReplayComparison::Entry>(variants.size())};
  for (ReplayVariant& variant : variants) {
    result.price_source.currency = variants.front().catalog.price_source.currency;
    if (variant.catalog.price_source.currency != result.price_source.currency)
      throw InputError("the variants are billed in different currencies, so their costs cannot be compared");
    if (variant.options.autoscaler == Autoscaler::Karpenter) migrate(variant, result.derived);
  }
  const auto play = [&](std::size_t i) {
    const auto& [name, scenario, options, catalog] = variants[i];
    result.entries[i] = {name, replay_with_range(scenario, catalog, options, {.timeline = false})};
  };
  // A scenario without a duration ends when it has settled, so all such are given the longest.
  std::vector<Duration> lengths(variants.size());
  detail::parallel_jobs(variants.size(), threads, [&](std::size_t i) {
    const auto& [name, scenario, options, catalog] = variants[i];
    lengths[i] =
        scenario.duration ? *scenario.duration : replay(scenario, catalog, options, {.timeline = false}).duration;
  });
  for (ReplayVariant& each : variants)
    each.scenario.duration = each.scenario.duration.value_or(std::ranges::max(lengths));
  detail::parallel_jobs(variants.size(), threads, play);
  std::vector<std::string> sources;
  for (const ReplayComparison::Entry& entry : result.entries) {
    add_unseen(result.warnings, entry.replay.warnings);
    add_unseen(sources, {entry.replay.price_source.text});
    detail::append(result.not_checked, entry.replay.not_checked);
    result.simulated = result.entries.front().replay.simulated;
  }
  detail::sort_unique(result.not_checked);
  result.price_source.text = fmt::format("{}", fmt::join(sources, "; "));
  result.timing.solve_seconds = whole.seconds();
  return result;
}

}  // namespace sim

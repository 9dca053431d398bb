#include "sim/analysis/compare.hpp"

#include "sim/analysis/predict.hpp"
#include "sim/base/stopwatch.hpp"
#include "sim/model/edits.hpp"

#include "analysis/equivalent_pools.hpp"
#include "control/autoscaler/roster.hpp"

namespace sim {

std::vector<Variant> usual_variants(const Snapshot& snapshot, const Catalog& catalog, const Options& options) {
  Snapshot completed = snapshot;
  detail::Warnings given_by_the_runs;
  const detail::autoscaler::Cast cast = detail::autoscaler::call_roll(completed, catalog, options, given_by_the_runs);
  std::vector<Variant> variants;
  const auto add = [&](const char* name, Autoscaler autoscaler) -> Options& {
    variants.push_back({name, snapshot, options});
    variants.back().options.autoscaler = autoscaler;
    return variants.back().options;
  };
  const bool has_groups = cast.cluster_autoscaler || (!completed.node_groups.empty() && snapshot.pools.empty());
  if (cast.karpenter && cast.cluster_autoscaler) add("both", Autoscaler::Both);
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
      const auto derived =
          std::make_shared<const detail::Edits>(detail::add_equivalent_pools(variant.snapshot, catalog, options));
      if (!result.derived && !derived->pools.empty()) result.derived = derived;
    }
    const Plan& plan =
        result.entries
            .emplace_back(Comparison::Entry{variant.name, predict(std::move(variant.snapshot), catalog, options)})
            .plan;
    result.timing.solve_seconds += plan.timing.solve_seconds;
    for (const std::string& warning : plan.warnings) {
      if (!detail::contains(result.warnings, warning)) result.warnings.push_back(warning);
    }
  }
  result.timing.analysis_seconds = whole.seconds() - result.timing.solve_seconds;
  return result;
}

}  // namespace sim

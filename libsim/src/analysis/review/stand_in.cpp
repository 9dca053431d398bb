#include "analysis/review/stand_in.hpp"

#include "sim/analysis/replay.hpp"
#include "sim/analysis/review.hpp"
#include "sim/detail/cluster/named_zones.hpp"

#include "analysis/review/trial.hpp"

namespace sim {

Catalog detail::reviewing::without_unlikely_zones(Catalog catalog, const Snapshot& manifests,
                                                  std::vector<std::string>& warnings) {
  const std::vector<Symbol> named = named_zones(manifests);
  std::vector<std::int64_t> offers(catalog.zones.size());
  std::int64_t most = 0;
  for (std::size_t zone = 0; zone < offers.size(); ++zone) {
    offers[zone] =
        std::ranges::count_if(catalog.types, [&](const InstanceType& each) { return each.offers[zone].offered; });
    most = std::max(most, offers[zone]);
  }
  for (auto zone = std::ssize(offers) - 1; zone >= 0; --zone) {
    const std::string name = catalog.zones[zone].name;
    if (4 * offers[zone] >= most || std::ranges::count(named, name, &Symbol::text) > 0) continue;
    warnings.push_back(
        fmt::format("{} offers few instance types and the inputs do not name it, so it is left out", name));
    catalog.zones.erase(catalog.zones.begin() + zone);
    for (InstanceType& type : catalog.types) type.offers.erase(type.offers.begin() + zone);
  }
  return catalog;
}

Snapshot settled(Scenario scenario, const Catalog& catalog, const Options& options) {
  using namespace detail::reviewing;
  const Snapshot start = scenario.snapshot;
  const Catalog likely = without_unlikely_zones(catalog, start, scenario.snapshot.warnings);
  const Replay run =
      replay(held_still(std::move(scenario)), likely, options, {.timeline = false, .final_snapshot = true});
  Snapshot snapshot = *run.final_snapshot;
  snapshot.cron_jobs = start.cron_jobs;
  snapshot.scalers = start.scalers;
  snapshot.warnings = run.warnings;
  for (NodePool& pool : snapshot.pools) pool.expire_after = find_named(start.pools, pool.name)->expire_after;
  for (NodeClaim& claim : snapshot.node_claims) claim.expire_after.reset();
  return snapshot;
}

}  // namespace sim

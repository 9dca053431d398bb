#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "sim/io/write.hpp"

#include "support/run.hpp"

namespace test {
namespace {

template <class... Options>
std::string one_of(const Options&... options) {
  return *rc::gen::elementOf(std::vector<std::string>{options...});
}

Objects random_cluster() {
  Objects objects{node_class(), storage_class(), priority_class("high", 10),
                  workload("DaemonSet", "agent", "", "cpu: 200m"),
                  pool("main", one_of(m5_only, m5_on_demand), one_of("", "limits: {cpu: 24}"))};
  for (const char* name : {"a", "b"}) {
    objects.push_back(node(name, one_of("2", "8"), zone_key + ": us-east-1" + name));
    objects.push_back(running(fmt::format("old-{}", name), name));
  }
  for (const std::string app : {"red", "green", "blue"}) {
    const std::string rule = one_of("", spread(app), spread(app, host_key),
                                    affinity("podAntiAffinity", one_of(app, "red"), one_of(host_key, zone_key)),
                                    affinity("podAffinity", one_of(app, "old"), zone_key), "priorityClassName: high");
    const std::string replicas = "replicas: " + one_of("1", "3", "9");
    const std::string requests = one_of("", "cpu: 300m, memory: 3Gi", "cpu: 3");
    objects.push_back(*rc::gen::arbitrary<bool>()
                          ? workload("Deployment", app, replicas, requests, rule)
                          : workload("StatefulSet", app, replicas + ", volumeClaimTemplates: [{metadata: {name: d}}]",
                                     requests, rule));
  }
  return objects;
}

RC_GTEST_PROP(RandomCluster, EveryPlanPassesTheCheckerAndGivesEachPendingPodACause, (std::uint8_t seed)) {
  const sim::Plan plan =
      run(random_cluster(), {.seed = seed % 2 == 0 ? std::optional<std::uint64_t>(seed) : std::nullopt});
  RC_ASSERT_FALSE(testing::Test::HasFailure());
  for (const sim::PendingPod& pending : plan.pending) {
    RC_ASSERT(pending.cause.reason != sim::PendingReason::NotYetPlanned &&
              pending.cause.reason != sim::PendingReason::NotSupported);
  }
}

RC_GTEST_PROP(RandomCluster, APackersPlanPassesTheCheckerAndNeverBeatsKarpentersBound, ()) {
  const Objects objects = random_cluster();
  const sim::packing::NamedPacker& packer = sim::packing::Registry::built_in()[one_of("local-search", "first-fit")];
  const sim::Plan plain = run(objects, {.advise = sim::Advise::Never});
  const sim::Plan packed = run(objects, {.packer = packer, .budget = {.effort = 1}});
  RC_ASSERT_FALSE(testing::Test::HasFailure());
  const bool comparable = packed.pending.empty() && plain.evictions.empty() && packed.evictions.empty();
  RC_ASSERT(!comparable || plain.lower_bound <= packed.added_cost);
}

RC_GTEST_PROP(RandomCluster, TheOrderOfNodesAndPoliciesInTheInputDoesNotMatter, ()) {
  const Objects objects = random_cluster();
  Objects reordered = objects;
  std::reverse(reordered.begin(), reordered.end() - 3);  // workloads are created in the order given
  RC_ASSERT(sim::to_json(run(objects)) == sim::to_json(run(reordered)));
}

}  // namespace
}  // namespace test

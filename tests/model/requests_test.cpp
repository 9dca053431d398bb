#include "sim/model/requests.hpp"

#include <gtest/gtest.h>

namespace sim::detail {
namespace {

Container with_cpu(ContainerRole role, std::int64_t cpu) { return {.role = role, .requests = {{resource::cpu, cpu}}}; }

TEST(Requests, AnInitContainerRunsBesideOnlyTheSidecarsBeforeIt) {
  const PodSpec spec{.containers = {with_cpu(ContainerRole::Sidecar, 100), with_cpu(ContainerRole::Init, 1000),
                                    with_cpu(ContainerRole::Sidecar, 200), with_cpu(ContainerRole::Main, 300)}};
  EXPECT_EQ(requests_of(spec).cpu, 1100);
  EXPECT_EQ(requests_of(spec).pods, 1);
}

TEST(Requests, PodLevelRequestsReplaceTheSumAndOverheadComesOnTop) {
  const PodSpec spec{.containers = {with_cpu(ContainerRole::Main, 300)},
                     .pod_requests = {{resource::cpu, 2000}},
                     .overhead = {{resource::cpu, 50}}};
  EXPECT_EQ(requests_of(spec).cpu, 2050);
  EXPECT_EQ(limits_of(spec).cpu, 0);
}

}  // namespace
}  // namespace sim::detail

#pragma once

#include "sim/model/pod.hpp"

namespace sim::detail {

/// What a pod's containers need at their peak: the main ones and the sidecars together, or one init container beside
/// the sidecars that started before it. `amounts` gives the `Resources` of one container.
template <class Amounts>
Resources container_peak(const PodSpec& spec, Amounts amounts) {
  Resources sidecars;
  Resources main;
  Resources peak;
  for (const Container& container : spec.containers) {
    switch (container.role) {
      case ContainerRole::Main: main += amounts(container); break;
      case ContainerRole::Sidecar: sidecars += amounts(container); break;
      case ContainerRole::Init: peak.raise_to(sidecars + amounts(container)); break;
    }
  }
  peak.raise_to(main + sidecars);
  return peak;
}

inline Resources container_requests(const PodSpec& spec) {
  return container_peak(spec, [](const Container& container) { return Resources::from(container.requests); });
}

/// A pod's effective requests, including its slot in the node's pod count.
inline Resources requests_of(const PodSpec& spec) {
  Resources total = container_requests(spec);
  for (const auto& [name, amount] : spec.pod_requests) total.set(name, amount);
  total += Resources::from(spec.overhead);
  total.pods = 1;
  return total;
}

/// A pod's limits. Overhead is added only to a resource that has a limit.
inline Resources limits_of(const PodSpec& spec) {
  Resources total = container_peak(spec, [](const Container& container) { return Resources::from(container.limits); });
  for (const auto& [name, amount] : spec.pod_limits) total.set(name, amount);
  for (const auto& [name, amount] : spec.overhead) {
    if (total.get(name) != 0) total.set(name, total.get(name) + amount);
  }
  return total;
}

}  // namespace sim::detail

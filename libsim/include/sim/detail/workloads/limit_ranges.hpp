#pragma once

#include <optional>
#include <string>

#include "sim/base/text.hpp"
#include "sim/model/policy.hpp"
#include "sim/model/requests.hpp"

namespace sim::detail::workloads {

inline void apply_defaults(const LimitRange& range, PodSpec& spec) {
  for (Container& container : spec.containers) {
    container.requests.fill_from(range.default_requests);
    container.limits.fill_from(range.default_limits);
  }
}

/// How requests and limits break one set of bounds, if they do.
inline std::optional<std::string> find_breach(const LimitRange::Bounds& bounds, const Resources& requests,
                                              const Resources& limits) {
  for (const auto& [name, least] : bounds.min) {
    if (requests.get(name) < least) return fmt::format("a {} request of at least {}", name, format_amount(name, least));
  }
  for (const auto& [name, most] : bounds.max) {
    if (limits.get(name) == 0 || std::max(limits.get(name), requests.get(name)) > most) {
      return fmt::format("a {} limit of at most {}", name, format_amount(name, most));
    }
  }
  for (const auto& [name, thousandths] : bounds.max_ratio) {
    const double most = static_cast<double>(thousandths) / 1000;
    if (limits.get(name) == 0 ||
        static_cast<double>(limits.get(name)) > most * static_cast<double>(requests.get(name))) {
      return fmt::format("a {} limit of at most {} times the request", name, most);
    }
  }
  return std::nullopt;
}

inline std::optional<std::string> find_breach(const LimitRange& range, const PodSpec& spec) {
  for (const Container& container : spec.containers) {
    if (auto breach =
            find_breach(range.container, Resources::from(container.requests), Resources::from(container.limits))) {
      return fmt::format("LimitRange {}/{} wants each container to have {}", range.ns, range.name, *breach);
    }
  }
  if (auto breach = find_breach(range.pod, requests_of(spec), limits_of(spec))) {
    return fmt::format("LimitRange {}/{} wants each pod to have {}", range.ns, range.name, *breach);
  }
  return std::nullopt;
}

}  // namespace sim::detail::workloads

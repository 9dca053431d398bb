#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sim/base/text.hpp"
#include "sim/model/plan.hpp"
#include "sim/model/requests.hpp"
#include "sim/model/snapshot.hpp"

namespace sim::detail::workloads {

/// Keeps the usage of each ResourceQuota, and admits new pods and claims against it.
class Quotas {
 public:
  /// A quota starts from the objects that exist, or from its status where that says more, as it does in a partial dump.
  explicit Quotas(Snapshot& snapshot) : symbols_(snapshot.symbols) {
    for (const ResourceQuota& quota : snapshot.quotas) accounts_[quota.ns].push_back({&quota, {}});
    for (const Pod& pod : snapshot.pods) {
      if (pod.admitted && !pod.finished) book(pod, 1);
    }
    for (const Claim& claim : snapshot.claims) {
      if (claim.admitted) book(claim, 1);
    }
    for (auto& [ns, accounts] : accounts_) {
      for (QuotaUsage& account : accounts) {
        for (const auto& [name, used] : account.quota->used) account.used[name] = std::max(account.used[name], used);
      }
    }
  }

  /// Books a new pod or claim, unless a quota refuses it.
  template <class Object>
  std::optional<Cause> charge(const Object& object) {
    for (const QuotaUsage& account : accounts_of(object.ns)) {
      if (!in_scope(*account.quota, object)) continue;
      for (const auto& [name, hard] : account.quota->hard) {
        if (const auto problem = find_problem(account, name, hard, object)) {
          return Cause{PendingReason::QuotaExceeded, fmt::format("it is never created: ResourceQuota {}/{} {}",
                                                                 object.ns, account.quota->name, *problem)};
        }
      }
    }
    book(object, 1);
    return std::nullopt;
  }

  template <class Object>
  void release(const Object& object) {
    book(object, -1);
  }

 private:
  struct QuotaUsage {
    const ResourceQuota* quota;
    ResourceList used;
  };

  /// A quota's name for a pod's resource: `limits.cpu`, `requests.cpu`, or just `cpu`.
  struct Entry {
    explicit Entry(std::string_view name) : limit(name.starts_with("limits.")), resource(name) {
      const bool prefixed = limit || name.starts_with("requests.");
      if (prefixed) resource.remove_prefix(name.find('.') + 1);
      if (name == "count/pods") resource = "pods";
      // An extended resource counts only with "requests." before it.
      if (resource.find('/') != std::string_view::npos && (limit || !prefixed)) resource = {};
    }
    bool limit;
    std::string_view resource;
  };

  std::span<QuotaUsage> accounts_of(Symbol ns) {
    const auto found = accounts_.find(ns);
    return found == accounts_.end() ? std::span<QuotaUsage>{} : found->second;
  }

  template <class Object>
  void book(const Object& object, std::int64_t sign) {
    for (QuotaUsage& account : accounts_of(object.ns)) {
      if (!in_scope(*account.quota, object)) continue;
      for (const auto& [name, hard] : account.quota->hard) account.used[name] += sign * usage(name.text(), object);
    }
  }

  template <class Object>
  std::optional<std::string> find_problem(const QuotaUsage& account, Symbol name, std::int64_t hard,
                                          const Object& object) {
    if (leaves_unset(name.text(), object)) return fmt::format("wants every container to set {}", name);
    const std::int64_t wanted = usage(name.text(), object);
    if (wanted == 0 || wanted <= hard - account.used.get(name)) return std::nullopt;
    const Symbol unit =
        symbols_.intern(Entry(name.text()).resource.empty() ? name.text() : Entry(name.text()).resource);
    return fmt::format("allows {} of {}, of which {} is used, and it needs {}", format_amount(unit, hard), name,
                       format_amount(unit, account.used.get(name)), format_amount(unit, wanted));
  }

  std::int64_t usage(std::string_view name, const Pod& pod) {
    const Entry entry(name);
    return (entry.limit ? limits_of(*pod.spec) : requests_of(*pod.spec)).get(symbols_.intern(entry.resource));
  }

  static std::int64_t usage(std::string_view name, const Claim& claim) {
    const std::string by_class = fmt::format("{}.storageclass.storage.k8s.io/", claim.storage_class.value_or(Symbol{}));
    if (name.starts_with(by_class)) name.remove_prefix(by_class.size());
    if (name == "requests.storage") return claim.bytes;
    return name == "persistentvolumeclaims" || name == "count/persistentvolumeclaims" ? 1 : 0;
  }

  bool leaves_unset(std::string_view name, const Pod& pod) {
    const Entry entry(name);
    const Symbol key = symbols_.intern(entry.resource);
    const PodSpec& spec = *pod.spec;
    if ((key != resource::cpu && key != resource::memory) || !spec.pod_requests.empty() || !spec.pod_limits.empty())
      return false;
    return std::ranges::any_of(spec.containers, [&](const Container& each) {
      return !(entry.limit ? each.limits : each.requests).contains(key);
    });
  }
  static bool leaves_unset(std::string_view /*name*/, const Claim& /*claim*/) { return false; }

  bool in_scope(const ResourceQuota& quota, const Pod& pod) {
    if (quota.scopes.empty()) return true;
    const PodSpec& spec = *pod.spec;
    const Resources asked = container_requests(spec) + Resources::from(spec.pod_requests) + limits_of(spec);
    Labels scopes{{symbols_.intern(asked.cpu == 0 && asked.memory == 0 ? "BestEffort" : "NotBestEffort"), {}},
                  {symbols_.intern(spec.has_deadline ? "Terminating" : "NotTerminating"), {}}};
    if (!spec.priority_class.empty()) scopes[symbols_.intern("PriorityClass")] = spec.priority_class;
    if (std::ranges::any_of(spec.affinity, [](const AffinityTerm& term) {
          return !term.namespaces.empty() || term.namespace_selector;
        })) {
      scopes[symbols_.intern("CrossNamespacePodAffinity")] = {};
    }
    return quota.scopes.matches(scopes);
  }
  static bool in_scope(const ResourceQuota& quota, const Claim& /*claim*/) { return quota.scopes.empty(); }

  Symbols& symbols_;
  std::map<Symbol, std::vector<QuotaUsage>> accounts_;
};

}  // namespace sim::detail::workloads

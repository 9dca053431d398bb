#include "analysis/check/rules.hpp"

namespace sim::detail::checker {
namespace {

bool some_term_matches(const std::vector<Selector>& terms, const Node& node) {
  return terms.empty() || std::ranges::any_of(terms, [&](const Selector& term) { return term.matches(node.labels); });
}

/// File and object stores can be mounted from any zone. Every other driver makes disks, which lie in one zone.
bool makes_disks(Symbol driver) {
  return !contains(std::array<std::string_view, 4>{"efs", "fsx", "s3", "nfs"}, split(driver.text(), ".").front());
}

bool can_mount(const Volume& volume, const Node& node) {
  for (const Symbol key : {label::zone, label::beta_zone}) {
    const Symbol zone = node.labels.get(key, node.labels.get(label::zone));
    if (volume.labels.contains(key) && !zone.empty() &&
        !contains(split(volume.labels.get(key).text(), "__"), zone.text()))
      return false;
  }
  return some_term_matches(volume.node_affinity, node);
}

const StorageClass* class_of(const ClusterModel& model, const Claim& claim) {
  return find_named(model.snapshot.storage_classes, claim.storage_class.value_or(Symbol{}));
}

void check_claim(ClusterModel& model, const PodInfo& info, Symbol name) {
  const auto reject = [&](std::string_view problem) {
    model.reject("Volume", info, fmt::format("its claim {} {}", name, problem));
  };
  const Claim* claim = model.index.claim(info.pod->ns, name);
  if (claim == nullptr || claim->lost || claim->terminating) return reject("does not exist, or cannot be used");
  if (claim->access.read_write_once_pod && model.index.users_of(*claim).size() > 1)
    reject("is ReadWriteOncePod, and another pod mounts it");
  const Node& node = info.host->node;
  if (!claim->volume.empty()) {
    const Volume* volume = model.index.volume(claim->volume);
    if (volume == nullptr || !can_mount(*volume, node)) reject("is bound to a volume that the node cannot reach");
    return;
  }
  const StorageClass* storage_class = class_of(model, *claim);
  if (claim->admitted && (storage_class == nullptr || !storage_class->waits_for_consumer))
    return reject("is not bound, and does not wait for a pod");
  const auto serves = [&](const Volume* volume) {
    return volume->storage_class == claim->storage_class.value_or(Symbol{}) && volume->bytes >= claim->bytes &&
           can_mount(*volume, node);
  };
  if (std::ranges::any_of(model.index.volumes_kept_for(name), serves) ||
      std::ranges::any_of(model.index.volumes_kept_for({}), serves))
    return;
  if (storage_class == nullptr || storage_class->driver.empty() ||
      !some_term_matches(storage_class->allowed_topologies, node))
    return reject("can get no volume on that node");
  const auto is_elsewhere = [&](const PodInfo* other) {
    return other->host->node.labels.get(label::zone) != node.labels.get(label::zone);
  };
  if (makes_disks(storage_class->driver) && std::ranges::any_of(model.index.users_of(*claim), is_elsewhere))
    reject("is also mounted in another zone");
}

Symbol driver_of(const ClusterModel& model, const Claim* claim) {
  if (claim == nullptr) return {};
  if (const Volume* volume = model.index.volume(claim->volume)) return volume->driver;
  return class_of(model, *claim) != nullptr ? class_of(model, *claim)->driver : Symbol{};
}

void check_attachments(ClusterModel& model, const NodeInfo& host) {
  for (const auto& [driver, limit] : host.best_case_attach_limits) {
    std::set<const Claim*> before;
    std::set<const Claim*> after;
    for (const PodInfo* info : host.pods) {
      for (const Symbol name : info->pod->claims) {
        const Claim* claim = model.index.claim(info->pod->ns, name);
        if (driver_of(model, claim) != driver) continue;
        after.insert(claim);
        if (!info->planned) before.insert(claim);
      }
    }
    if (after.size() > before.size() && std::ssize(after) > limit) {
      model.reject("AttachLimit", "", host.node.name.str(),
                   fmt::format("its pods mount {} volumes of {}, and it takes {}", after.size(), driver, limit));
    }
  }
}

}  // namespace

void check_volumes(ClusterModel& model) {
  for (const PodInfo* info : model.changes.arrivals) {
    for (const Symbol name : info->pod->claims) check_claim(model, *info, name);
  }
  for (const NodeInfo* host : model.changes.nodes_of_arrivals()) check_attachments(model, *host);
}

}  // namespace sim::detail::checker

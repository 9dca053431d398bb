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

class VolumeCheck {
 public:
  explicit VolumeCheck(World& world) : world_(world), directory_(world.directory) {}

  void run() {
    for (const Guest* guest : world_.changes.arrivals) {
      for (const Symbol name : guest->pod->claims) check_claim(*guest, name);
    }
    for (const Host* host : world_.changes.hosts_of_arrivals()) check_attachments(*host);
  }

 private:
  [[nodiscard]] const StorageClass* class_of(const Claim& claim) const {
    return find_named(world_.snapshot.storage_classes, claim.storage_class.value_or(Symbol{}));
  }

  void check_claim(const Guest& guest, Symbol name) {
    const auto object = [&](std::string_view problem) {
      world_.object("Volume", guest, fmt::format("its claim {} {}", name, problem));
    };
    const Claim* claim = directory_.claim(guest.pod->ns, name);
    if (claim == nullptr || claim->lost || claim->terminating) return object("does not exist, or cannot be used");
    if (claim->access.read_write_once_pod && directory_.users_of(*claim).size() > 1)
      object("is ReadWriteOncePod, and another pod mounts it");
    const Node& node = guest.host->node;
    if (!claim->volume.empty()) {
      const Volume* volume = directory_.volume(claim->volume);
      if (volume == nullptr || !can_mount(*volume, node)) object("is bound to a volume that the node cannot reach");
      return;
    }
    const StorageClass* maker = class_of(*claim);
    if (claim->admitted && (maker == nullptr || !maker->waits_for_consumer))
      return object("is not bound, and does not wait for a pod");
    const auto serves = [&](const Volume* volume) {
      return volume->storage_class == claim->storage_class.value_or(Symbol{}) && volume->bytes >= claim->bytes &&
             can_mount(*volume, node);
    };
    if (std::ranges::any_of(directory_.volumes_kept_for(name), serves) ||
        std::ranges::any_of(directory_.volumes_kept_for({}), serves))
      return;
    if (maker == nullptr || maker->driver.empty() || !some_term_matches(maker->allowed_topologies, node))
      return object("can get no volume on that node");
    const auto is_elsewhere = [&](const Guest* other) {
      return other->host->node.labels.get(label::zone) != node.labels.get(label::zone);
    };
    if (makes_disks(maker->driver) && std::ranges::any_of(directory_.users_of(*claim), is_elsewhere))
      object("is also mounted in another zone");
  }

  [[nodiscard]] Symbol driver_of(const Claim* claim) const {
    if (claim == nullptr) return {};
    if (const Volume* volume = directory_.volume(claim->volume)) return volume->driver;
    return class_of(*claim) != nullptr ? class_of(*claim)->driver : Symbol{};
  }

  void check_attachments(const Host& host) {
    for (const auto& [driver, limit] : host.best_case_attach_limits) {
      std::set<const Claim*> before;
      std::set<const Claim*> after;
      for (const Guest* guest : host.guests) {
        for (const Symbol name : guest->pod->claims) {
          const Claim* claim = directory_.claim(guest->pod->ns, name);
          if (driver_of(claim) != driver) continue;
          after.insert(claim);
          if (!guest->planned) before.insert(claim);
        }
      }
      if (after.size() > before.size() && std::ssize(after) > limit) {
        world_.object("AttachLimit", "", host.node.name.str(),
                      fmt::format("its pods mount {} volumes of {}, and it takes {}", after.size(), driver, limit));
      }
    }
  }

  World& world_;
  const Directory& directory_;
};

}  // namespace

void check_volumes(World& world) { VolumeCheck(world).run(); }

}  // namespace sim::detail::checker

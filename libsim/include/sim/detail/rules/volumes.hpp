#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "sim/base/text.hpp"
#include "sim/detail/cluster/cluster.hpp"
#include "sim/detail/rules/refusal.hpp"

namespace sim::detail {

/// kube-scheduler's message if the pod's claims fail PreFilter, before any node is considered; otherwise nullopt.
inline std::optional<std::string> claim_problem(const Storage& storage, const PodState& pod) {
  const auto first = [&](auto test) -> const ClaimState* {
    const ClaimId* id = find_if(pod.claims, [&](ClaimId each) { return test(storage[each]); });
    return id != nullptr ? &storage[*id] : nullptr;
  };
  if (const auto* missing = first([&](const ClaimState& each) {
        return each.claim == nullptr && !contains(pod.pod->ephemeral_claims, each.name);
      })) {
    return fmt::format("persistentvolumeclaim \"{}\" not found", missing->name);
  }
  if (const auto* bad = first([](const ClaimState& each) {
        return each.claim == nullptr || each.claim->lost || each.claim->terminating;
      })) {
    if (bad->claim == nullptr) {
      return fmt::format("waiting for ephemeral volume controller to create the persistentvolumeclaim \"{}\"",
                         bad->name);
    }
    return bad->claim->lost ? fmt::format(R"(persistentvolumeclaim "{}" bound to non-existent persistentvolume "{}")",
                                          bad->name, bad->claim->volume)
                            : fmt::format("persistentvolumeclaim \"{}\" is being deleted", bad->name);
  }
  if (first([](const ClaimState& each) { return !each.bound && !each.waits_for_consumer(); }) != nullptr) {
    return "pod has unbound immediate PersistentVolumeClaims";
  }
  if (const auto* dangling = first([](const ClaimState& each) { return each.bound && !each.volume; })) {
    return fmt::format("persistentvolume \"{}\" not found", dangling->claim->volume);
  }
  return std::nullopt;
}

/// Whether a node's labels satisfy a volume's node affinity or a class's allowed topologies.
template <class Lookup>
bool reaches(const std::vector<Selector>& alternatives, const Lookup& node) {
  return alternatives.empty() ||
         std::ranges::any_of(alternatives, [&](const Selector& each) { return !each.empty() && each.matches(node); });
}

/// The same through the node's digest, which is quicker for a scan of many nodes.
inline bool reaches(const std::vector<Selector>& alternatives, const NodeState& node) {
  struct Digested {
    const NodeState* node;
    [[nodiscard]] const Symbol* find(Symbol key) const { return node->label_value(key); }
  };
  return reaches(alternatives, Digested{&node});
}

/// The driver of the first claim that no pod mounts, or the empty symbol. A node that is full of it refuses the pod.
inline Symbol driver_of_unmounted(const Storage& storage, std::span<const ClaimId> claims) {
  const ClaimId* claim = find_if(claims, [&](ClaimId id) { return storage[id].users == 0; });
  return claim != nullptr ? storage[*claim].driver() : Symbol{};
}

inline bool exceeds_attach_limit(const Storage& storage, std::span<const ClaimId> wanted, const Node& node,
                                 std::span<const ClaimId> mounted) {
  const std::vector<ClaimId>& attached = storage.attached_to(node.name);
  return std::ranges::any_of(node.attach_limits, [&](const auto& limit) {
    const auto& [driver, most] = limit;
    if (std::ssize(wanted) + std::ssize(mounted) + std::ssize(attached) <= most) return false;
    const auto is_new = [&](ClaimId id) { return storage[id].driver() == limit.first && !contains(mounted, id); };
    return std::ranges::any_of(wanted, is_new) && count_volumes(storage, driver, {wanted, mounted, attached}) > most;
  });
}

/// Checks the zone and region labels that older volumes have in place of node affinity. `a__b` means `a` or `b`.
inline bool zone_labels_agree(const Volume& volume, const Labels& node) {
  using Key = std::pair<Symbol, Symbol>;  // the volume's label, and the newer node label that may replace it
  constexpr std::array keys{Key{label::zone, label::zone}, Key{label::region, label::region},
                            Key{label::beta_zone, label::zone}, Key{label::beta_region, label::region}};
  if (volume.labels.empty() || std::ranges::none_of(keys, [&](const Key& key) { return node.contains(key.first); }))
    return true;
  return std::ranges::all_of(keys, [&](const Key& key) {
    const Symbol* wanted = volume.labels.find(key.first);
    const Symbol actual = node.get(key.first, node.get(key.second));
    return wanted == nullptr || wanted->empty() || contains(split(wanted->text(), "__"), actual.text());
  });
}

inline bool offers_modes(AccessModes has, AccessModes wanted) {
  return (has.read_write_once || !wanted.read_write_once) && (has.read_write_once_pod || !wanted.read_write_once_pod) &&
         (has.read_only_many || !wanted.read_only_many) && (has.read_write_many || !wanted.read_write_many);
}

/// A claim, and the volume to bind it to. Without a volume, one is to be provisioned.
struct VolumeBinding {
  ClaimId claim;
  VolumeId volume;
};

/// The volume that is pre-bound to the claim, or else the smallest free one that suits it. A null `node` is any node.
inline VolumeId find_volume(const Storage& storage, const Claim& claim, const Labels* node,
                            std::span<const VolumeBinding> taken = {}) {
  VolumeId best;
  for (const VolumeId id : storage.unbound_volumes(claim.storage_class.value_or(Symbol{}))) {
    const Volume& volume = storage.volume(id);
    if (volume.bytes < claim.bytes || volume.block != claim.block || volume.terminating) continue;
    if (std::ranges::any_of(taken, [&](const VolumeBinding& binding) { return binding.volume == id; })) continue;
    const bool reachable = node == nullptr || reaches(volume.node_affinity, *node);
    if (volume.claim_name == claim.name && volume.claim_ns == claim.ns) return reachable ? id : VolumeId{};
    const bool suits = reachable && volume.claim_name.empty() && volume.available &&
                       offers_modes(volume.access, claim.access) &&
                       (!claim.selector || claim.selector->matches(volume.labels));
    if (suits && (!best || volume.bytes < storage.volume(best).bytes)) best = id;
  }
  return best;
}

/// How a WaitForFirstConsumer claim gets its volume on `node`, beside the bindings `taken`; nullopt if it cannot.
inline std::optional<VolumeBinding> plan_binding(const Storage& storage, ClaimId id, const Node& node,
                                                 std::span<const VolumeBinding> taken = {}) {
  const Claim& claim = *storage[id].claim;
  const bool underway = claim.selected_node != Symbol{};
  if (underway && claim.selected_node != node.name) return std::nullopt;
  const VolumeId volume = underway ? VolumeId{} : find_volume(storage, claim, &node.labels, taken);
  const StorageClass& source = *storage[id].storage_class;
  if (!volume && (source.driver.empty() || !reaches(source.allowed_topologies, node.labels))) return std::nullopt;
  return VolumeBinding{id, volume};
}

/// Volumes for the pod's WaitForFirstConsumer claims if it runs on `node`; nullopt if some claim cannot get one.
inline std::optional<std::vector<VolumeBinding>> plan_bindings(const Storage& storage, std::span<const ClaimId> claims,
                                                               const Node& node) {
  std::vector<ClaimId> waiting = filtered(claims, [&](ClaimId id) { return !storage[id].bound; });
  std::ranges::stable_sort(waiting, {}, [&](ClaimId id) { return storage[id].claim->bytes; });
  std::vector<VolumeBinding> bindings;
  for (const ClaimId id : waiting) {
    const std::optional<VolumeBinding> binding = plan_binding(storage, id, node, bindings);
    if (!binding) return std::nullopt;
    bindings.push_back(*binding);
  }
  return bindings;
}

/// Whether each claim can get a new volume beside any node, so that only an attach limit could refuse the pod.
inline bool can_provision_anywhere(const Storage& storage, std::span<const ClaimId> claims) {
  return std::ranges::all_of(claims, [&](ClaimId id) {
    const ClaimState& state = storage[id];
    return !state.bound && !state.claim->access.read_write_once_pod && state.claim->selected_node == Symbol{} &&
           !state.storage_class->driver.empty() && state.storage_class->allowed_topologies.empty();
  });
}

/// The volume filters, for a pod without a `claim_problem`. `usage` may be the node's with some pods left out.
inline Refusal check_volumes(const Storage& storage, std::span<const ClaimId> claims, const NodeState& state,
                             const NodeUsage& usage) {
  const Node& node = *state.node;
  const auto any = [&](auto test) { return std::ranges::any_of(claims, test); };
  const auto held_by_another = [&](ClaimId id) {
    return storage[id].claim->access.read_write_once_pod &&
           storage[id].users > std::ranges::count(state.usage.claims, id) - std::ranges::count(usage.claims, id);
  };
  if (any(held_by_another)) return Rule::ClaimInUse;
  const bool is_whole = &usage == &state.usage;
  const bool adds_to_full =
      is_whole && state.full_driver != Symbol{} && state.full_driver == driver_of_unmounted(storage, claims);
  const bool plainly_fits = is_whole && std::ssize(claims) <= state.spare_attachments;
  if (adds_to_full || (!plainly_fits && exceeds_attach_limit(storage, claims, node, usage.claims)))
    return Rule::AttachLimit;

  Refusal refusal;
  if (any([&](ClaimId id) { return storage[id].bound && !reaches(storage[id].volume->node_affinity, state); })) {
    refusal.add(Rule::VolumeAffinity);
  }
  if (any([&](ClaimId id) { return !storage[id].bound; }) &&
      (claims.size() == 1 ? !plan_binding(storage, claims.front(), node) : !plan_bindings(storage, claims, node)))
    refusal.add(Rule::NoVolumeToBind);
  if (!refusal &&
      any([&](ClaimId id) { return storage[id].bound && !zone_labels_agree(*storage[id].volume, node.labels); })) {
    return Rule::VolumeZone;
  }
  return refusal;
}

}  // namespace sim::detail

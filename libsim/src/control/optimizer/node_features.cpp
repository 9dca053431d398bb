#include "sim/detail/rules/volumes.hpp"

#include "control/optimizer/bin_options.hpp"
#include "control/optimizer/binding_history.hpp"

namespace sim::detail::optimizer {
namespace {

bool keeps_every_rule(const PlanningContext& context) { return context.plans() || context.history != nullptr; }

void read_selector(const Selector& selector, NodeFeatures& features) {
  for (const auto& [key, requirement] : selector) features.labels[key].insert(requirement);
}

void read_node_rules(const PodSpec& spec, NodeFeatures& features) {
  read_selector(Selector::of(spec.node_selector), features);
  for (const NodeTerm& term : spec.required_nodes) {
    read_selector(term.labels, features);
    features.names |= term.name.has_value();
  }
}

void read_shape(const PlanningContext& context, const Shape& shape, NodeFeatures& features) {
  read_node_rules(*shape.spec, features);
  shape.requests.for_each([&](Symbol name, std::int64_t amount) {
    if (amount > 0 && !contains(features.resources, name)) features.resources.push_back(name);
  });
  const auto read_key = [&](Symbol key) {
    if (key != label::hostname) features.labels[key];
  };
  const auto read_term = [&](TermId id) {
    if (const Term& term = context.cluster.shapes()[id]; term.required()) read_key(term.key);
  };
  std::ranges::for_each(shape.terms, read_term);
  context.cluster.shapes().for_each_term_selecting(shape, read_term);
  for (const SpreadConstraint& constraint : shape.spec->spread) {
    if (constraint.required ? keeps_every_rule(context) : context.keeps_soft_spread())
      read_key(constraint.topology_key);
  }
}

void read_volume(const Volume& volume, NodeFeatures& features) {
  for (const Selector& term : volume.node_affinity) read_selector(term, features);
  for (const auto& [key, value] : volume.labels) {
    if (const Symbol usual = karpenter::canonical(key); usual == label::zone || usual == label::region) {
      features.labels[key];
      features.labels[usual];
    }
  }
}

void read_claims(const PlanningContext& context, std::span<const PodId> pods, NodeFeatures& features) {
  const Storage& storage = context.cluster.storage();
  std::set<const StorageClass*> classes;
  for (const PodId pod : pods) {
    for (const ClaimId id : context.cluster[pod].claims) {
      const ClaimState& state = storage[id];
      if (state.volume) read_volume(*state.volume, features);
      if (state.waits_for_consumer()) classes.insert(state.storage_class);
      features.names |= state.claim != nullptr && !state.bound && !state.claim->selected_node.empty();
      if (keeps_every_rule(context) && !state.driver().empty() && !contains(features.drivers, state.driver()))
        features.drivers.push_back(state.driver());
    }
  }
  for (const StorageClass* each : classes) {
    for (const Selector& term : each->allowed_topologies) read_selector(term, features);
    for (const VolumeId id : storage.unbound_volumes(each->name)) read_volume(storage.volume(id), features);
  }
}

}  // namespace

NodeFeatures::NodeFeatures(const PlanningContext& context, std::span<const PodId> pods)
    : resources{resource::cpu, resource::memory, resource::pods} {
  IdVector<ShapeId, std::uint8_t> seen(context.cluster.shapes().size());
  for (const PodId pod : pods) {
    const Shape& shape = context.cluster.shape_of(pod);
    if (std::exchange(seen[context.cluster[pod].shape], 1) == 0) read_shape(context, shape, *this);
    mean_cpu += static_cast<double>(shape.requests.cpu) / static_cast<double>(pods.size());
    mean_memory += static_cast<double>(shape.requests.memory) / static_cast<double>(pods.size());
  }
  read_claims(context, pods, *this);
  if (context.history != nullptr) uncounted_claims = context.history->uncounted_claims;
  for (const Pod& daemon : context.daemons) read_node_rules(*daemon.spec, *this);
  // These labels decide which vCPU quota and which subnet a node counts against.
  const Account& account = context.cluster.snapshot().account;
  if (context.plans() && !account.quotas.empty()) labels[label::capacity_type];
  if (context.plans() && !account.subnets.empty()) labels[label::zone];
}

Size NodeFeatures::size_of(const Resources& amounts) const {
  Size size(resources.size() + drivers.size());
  std::ranges::transform(resources, size.begin(), [&](Symbol name) { return amounts.get(name); });
  return size;
}

Size NodeFeatures::size_of(const Cluster& cluster, PodId pod) const {
  Size size = size_of(cluster.shape_of(pod).requests);
  const auto is_counted = [&](ClaimId id) { return !uncounted_claims.contains(id); };
  for (std::size_t i = 0; i < drivers.size(); ++i)
    size[resources.size() + i] =
        count_volumes(cluster.storage(), drivers[i], {filtered(cluster[pod].claims, is_counted)});
  return size;
}

Size NodeFeatures::capacity_of(const Node& node, const Resources& amounts) const {
  Size capacity = size_of(amounts);
  for (std::size_t i = 0; i < drivers.size(); ++i)
    capacity[resources.size() + i] = node.attach_limits.get(drivers[i], packing::max_copies);
  return capacity;
}

std::vector<std::string> NodeFeatures::dimension_names() const {
  std::vector<std::string> all = map_to_vector(resources, &Symbol::str);
  for (const Symbol driver : drivers) all.push_back(fmt::format("volumes of {}", driver));
  return all;
}

}  // namespace sim::detail::optimizer

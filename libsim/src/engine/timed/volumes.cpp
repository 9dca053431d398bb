#include "sim/detail/workloads/volume_provisioner.hpp"

#include "engine/timed/timed_run.hpp"

namespace sim::detail::timed {
namespace {

bool is_disk(const ClaimState& state) {
  return state.volume && !state.volume->local && workloads::is_zonal(state.volume->driver) &&
         (state.claim == nullptr || !(state.claim->access.read_write_many || state.claim->access.read_only_many));
}

}  // namespace

void Volumes::provide(Pod& pod, const Workload& workload) {
  for (const Symbol inherited : std::exchange(pod.ephemeral_claims, {})) std::erase(pod.claims, inherited);
  for (const Claim& each : workload.claim_templates) create(each, pod, fmt::format("{}-{}", each.name, pod.name));
  for (const Claim& each : workload.ephemeral_claims) {
    create(each, pod, fmt::format("{}-{}", pod.name, each.name));
    pod.ephemeral_claims.push_back(pod.claims.back());
  }
}

void Volumes::create(const Claim& pattern, Pod& pod, const std::string& name) {
  Storage& storage = world_.cluster.storage();
  const Symbol symbol = world_.snapshot.symbols.intern(name);
  if (!contains(pod.claims, symbol)) pod.claims.push_back(symbol);
  const ClaimId id = storage.resolve(pod.ns, symbol);
  if (storage[id].claim != nullptr) return;
  Claim claim = pattern;
  claim.name = symbol;
  claim.ns = pod.ns;
  std::optional<Cause> refusal = workloads::Admission(world_.snapshot, world_.warnings).admit(claim);
  if (!refusal) refusal = world_.population.quotas.charge(claim);
  if (refusal) return world_.warnings.add("claims are refused: " + refusal->message, "PersistentVolumeClaim " + name);
  storage.add(id, made_[id] = std::move(claim));
  workloads::bind_at_once(world_.cluster, id, turn_);
}

void Volumes::release(PodId id) {
  Storage& storage = world_.cluster.storage();
  const PodLife& life = world_.pods[id];
  // Without its workload in the inputs, a pod's replacement has no template for new claims, and takes these over.
  if (life.lineage.owner == nullptr) return;
  for (const ClaimId claim : world_.cluster[id].claims) {
    if (storage[claim].claim == nullptr || !contains(life.pod->ephemeral_claims, storage[claim].name)) continue;
    world_.population.quotas.release(*storage[claim].claim);
    storage.forget(claim);
    made_.erase(claim);
    disks_.erase(claim);
  }
}

std::optional<Cause> Volumes::obstacle_to(PodId id) const {
  for (const ClaimId claim : world_.cluster[id].claims) {
    const auto disk = disks_.find(claim);
    if (disk == disks_.end() || disk->second.users.empty() || disk->second.node == world_.pods[id].pod->node) continue;
    return Cause{PendingReason::ClaimInUse,
                 fmt::format("it has a node, but the disk of its claim {} is attached to another",
                             world_.cluster.storage()[claim].name)};
  }
  return std::nullopt;
}

Duration Volumes::attach(PodId id) {
  const PodLife& life = world_.pods[id];
  Duration done = world_.now();
  for (const ClaimId claim : world_.cluster[id].claims) {
    if (!is_disk(world_.cluster.storage()[claim])) continue;
    Disk& disk = disks_[claim];
    if (disk.users.empty() && life.stage == PodStage::Starting)
      disk.busy_until = std::max(disk.busy_until, world_.now()) + world_.sampler.draw(world_.delays.volume_attach);
    disk.node = life.pod->node;
    disk.users.push_back(id);
    done = std::max(done, disk.busy_until);
  }
  return done;
}

void Volumes::detach(PodId id) {
  for (const ClaimId claim : world_.cluster[id].claims) {
    const auto disk = disks_.find(claim);
    if (disk == disks_.end() || std::erase(disk->second.users, id) == 0 || !disk->second.users.empty()) continue;
    disk->second.busy_until = world_.now() + world_.sampler.draw(world_.delays.volume_detach);
    Duration& node_is_free = world_.nodes[world_.cluster[id].node].detached_at;
    node_is_free = std::max(node_is_free, disk->second.busy_until);
  }
}

}  // namespace sim::detail::timed

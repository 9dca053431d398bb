// The rate limit of kube-controller-manager, which paces the creation and deletion of pods.

#include "engine/timed/timed_run.hpp"

namespace sim::detail::timed {

WorkloadController::Client& WorkloadController::client_of(const WorkloadState& owner) {
  // A client has a burst of 30 requests, of which Events and status updates take about 8.
  constexpr std::int64_t burst = 22;
  const WorkloadKind kind = owner.workload->kind;
  const WorkloadKind controller = kind == WorkloadKind::Deployment ? WorkloadKind::ReplicaSet : kind;
  return clients_.try_emplace(controller, Client{{delays_.controller_request, burst}}).first->second;
}

void WorkloadController::send(WorkloadState& owner, std::function<void()> request) {
  Client& client = client_of(owner);
  if (client.waiting.empty()) {
    if (client.limiter.free_at(now()) == now() && !take_turns_) {
      client.limiter.take(now());
      return request();
    }
    events_.at(client.limiter.free_at(now()), [this, &client] { send_waiting(client); });
  }
  if (owner.requests.empty()) client.waiting.push_back(&owner);
  owner.requests.push_back(std::move(request));
}

void WorkloadController::send_waiting(Client& client) {
  WorkloadState& owner = *client.waiting.front();
  client.limiter.take(now());
  if (owner.exists) owner.requests.front()();
  owner.requests.pop_front();
  client.waiting.pop_front();

  if (!owner.exists) owner.requests.clear();
  if (!owner.requests.empty()) {
    client.waiting.push_back(&owner);
  } else if (owner.looks_again) {
    mark(owner);
  }
  if (!client.waiting.empty()) events_.at(client.limiter.free_at(now()), [this, &client] { send_waiting(client); });
}

void WorkloadController::delete_pod(WorkloadState& owner, PodId id, Removal reason) {
  if (world_[id].phase == PodPhase::Terminating) return run_.pods.stop(id, reason);
  send(owner, [this, pod = world_.handle(id), reason] {
    if (world_.find(pod)) run_.pods.stop(pod.id, reason);
  });
}

}  // namespace sim::detail::timed

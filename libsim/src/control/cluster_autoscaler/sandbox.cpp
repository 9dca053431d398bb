#include "control/cluster_autoscaler/sandbox.hpp"

namespace sim::detail::autoscaler {

void Sandbox::forget_counts() {
  filter_.reset();
  domains_.reset();
}

void Sandbox::apply_template(NodeId node, const Template& as) {
  forget_counts();
  while (!cluster_[node].pods.empty()) cluster_.unbind(cluster_[node].pods.back());
  auto copy = std::make_shared<Node>(as.node);
  copy->labels[label::hostname] = copy->name = cluster_[node].node->name;
  copy->allocatable -= as.kube_proxy;
  cluster_.set_node(node, std::move(copy), NodePhase::Joined);
  for (const auto& [pod, shape] : as.pods) cluster_.bind(cluster_.add_pod(*pod, shape), node);
}

NodeId Sandbox::open(const Template& as) {
  if (opened_ == slots_.size())
    slots_.push_back(cluster_.add_node(
        std::make_shared<Node>(Node{.name = symbols_.intern(fmt::format("(template {})", opened_))})));
  apply_template(slots_[opened_], as);
  return slots_[opened_++];
}

void Sandbox::discard() {
  forget_counts();
  while (opened_ > 0) {
    const NodeId node = slots_[--opened_];
    while (!cluster_[node].pods.empty()) cluster_.unbind(cluster_[node].pods.back());
    cluster_.set_node(node, cluster_[node].node, NodePhase::Gone);
  }
}

Refusal Sandbox::check(PodId pod, NodeId node) {
  const PodState& state = cluster_[pod];
  if (const Refusal refusal = check_node(cluster_.shape_of(pod), *cluster_[node].node, cluster_[node].usage))
    return refusal;
  if (!state.claims.empty() && claim_problem(cluster_.storage(), state)) return Rule::NoVolumeToBind;
  if (!domains_) domains_.emplace(cluster_);
  if (!filter_ || shape_ != state.shape) filter_.emplace(*domains_, cluster_.shapes()[shape_ = state.shape]);
  return filter_->check(state, node, cluster_[node].usage);
}

void Sandbox::bind(PodId pod, NodeId node) {
  cluster_.bind(pod, node);
  if (filter_) filter_->adjust(pod, node, 1);
}

void Sandbox::unbind(PodId pod) {
  if (filter_) filter_->adjust(pod, cluster_[pod].node, -1);
  cluster_.unbind(pod);
}

NodeId Sandbox::schedule_round_robin(PodId pod, std::span<const NodeId> nodes, std::size_t& turn, NodeId except) {
  const Resources& wanted = cluster_.shape_of(pod).requests;
  for (std::size_t seen = 0, at = nodes.empty() ? 0 : turn % nodes.size(); seen < nodes.size(); ++seen) {
    const NodeId node = nodes[at];
    if (++at == nodes.size()) at = 0;
    if (node == except || cluster_[node].is_plainly_full(wanted) || cluster_[node].node->cordoned || check(pod, node))
      continue;
    turn = at;
    bind(pod, node);
    return node;
  }
  return {};
}

}  // namespace sim::detail::autoscaler

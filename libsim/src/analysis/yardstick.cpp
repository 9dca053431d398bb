#include "analysis/yardstick.hpp"

#include "sim/detail/karpenter/launch.hpp"
#include "sim/packing/bounds.hpp"

namespace sim::detail {

Yardstick::Yardstick(const RunView& view) {
  const RunLog& record = view.log();
  const std::size_t old_nodes =
      record.launches.empty() ? view.cluster().nodes().count : record.launches.front().node.index();
  Cluster rewound = view.cluster();
  std::vector<PodId> placed;
  for (const PodId id : rewound.pods()) {
    const PodPhase phase = record.pods[id].phase;
    if (phase == PodPhase::Untouched || rewound[id].is_daemon) continue;
    if (phase == PodPhase::Placed) placed.push_back(id);
    if (rewound[id].node.index() < old_nodes) rewound.unbind(id);
  }
  for (const NodeId id : rewound.nodes()) {
    const NodeState& state = rewound[id];
    if (id.index() >= old_nodes) {
      rewound.set_node(id, state.node, NodePhase::Gone);
    } else if (state.phase == NodePhase::Launched && state.claim == nullptr) {
      rewound.set_node(id, state.node, NodePhase::Joined);
    } else if (state.phase != NodePhase::Gone && !karpenter::NodeView(state).initialized()) {
      rewound.set_node(id, std::make_shared<const Node>(karpenter::finish_starting(state)), NodePhase::Joined);
    }
  }
  const Ec2 untouched(view.snapshot().account, view.options().unavailable);
  optimizer::PlanningContext context = view.planning_context(rewound, untouched);
  context.purpose = optimizer::Purpose::Bound;
  translation_ = std::make_unique<optimizer::Translation>(context, placed);
}

HourlyPrice Yardstick::lower_bound() const { return {packing::lower_bounds(translation_->problem).best()}; }

std::vector<Yardstick::Purchase> Yardstick::thrifty_groups() const {
  const optimizer::BinOptions& bin_options = translation_->bin_options;
  std::vector<Purchase> fleet;
  for (const packing::Bin& bin : packing::pack(translation_->problem, "priced-greedy").bins) {
    const optimizer::BinOption& bin_option = bin_options.all[bin.type];
    if (const karpenter::NodeClaimTemplate* node_template =
            bin_options.equivalence_classes[bin_option.equivalence_class].node_template)
      fleet.push_back(
          {&node_template->pool(), &node_template->table().type(bin_option.offer.type), bin_option.offer.price});
  }
  return fleet;
}

}  // namespace sim::detail

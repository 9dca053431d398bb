#include "analysis/yardstick.hpp"

#include "sim/control/karpenter/launch.hpp"
#include "sim/packing/bounds.hpp"

namespace sim::detail {

Yardstick::Yardstick(Engine& engine) {
  const Record& record = engine.record();
  const std::size_t old_nodes =
      record.launches.empty() ? engine.cluster().nodes().count : record.launches.front().node.index();
  Cluster rewound = engine.cluster();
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
  const Ec2 untouched(engine.snapshot().account, engine.options().unavailable);
  optimizer::Setting setting = engine.setting_of(rewound, untouched);
  setting.purpose = optimizer::Purpose::Bound;
  translation_ = std::make_unique<optimizer::Translation>(setting, placed);
}

HourlyPrice Yardstick::lower_bound() const { return {packing::lower_bounds(translation_->problem).best()}; }

std::vector<Yardstick::Purchase> Yardstick::thrifty_fleet() const {
  const optimizer::Sites& sites = translation_->sites;
  std::vector<Purchase> fleet;
  for (const packing::Bin& bin : packing::pack(translation_->problem, "priced-greedy").bins) {
    const optimizer::Site& site = sites.all[bin.type];
    if (const karpenter::Blueprint* blueprint = sites.looks[site.look].blueprint)
      fleet.push_back({&blueprint->pool(), &blueprint->table().type(site.offer.type), site.offer.price});
  }
  return fleet;
}

}  // namespace sim::detail

#pragma once

#include <deque>
#include <map>

#include "sim/base/warnings.hpp"
#include "sim/detail/cluster/shapes.hpp"
#include "sim/model/plan.hpp"
#include "sim/model/scenario.hpp"

namespace sim::detail::timed {

/// What pods are made from: a template that has been through admission.
struct PodTemplate {
  Pod pod;
  std::optional<Cause> refusal;
  std::shared_ptr<const Workload> source;  ///< For the claims of each pod. Null for a single pod.
  ShapeId shape;
};

/// Selectors meet labels once, before a run, and the engine points into the snapshot's lists. So everything that a
/// scenario will bring is entered beforehand, without effect until its time comes.
class FutureObjects {
 public:
  explicit FutureObjects(const Scenario& scenario) : scenario_(scenario) {}

  /// Before the engine starts.
  Snapshot make_room(Snapshot snapshot);
  /// Once the workloads have their first pods.
  std::vector<const Pod*> admit_templates(Snapshot& snapshot, Warnings& warnings);
  /// Once the engine has sorted them into shapes.
  void note_shapes(const Shapes& shapes) {
    for (PodTemplate& pod_template : templates_) pod_template.shape = shapes.of(pod_template.pod);
  }

  /// The one that a workload starts with, or that an event gives it. Null if there is none.
  [[nodiscard]] const PodTemplate* template_of(const Workload& workload, const ScenarioEvent* event = nullptr) const;
  /// For a pod that an event applies, or a template of a trace.
  [[nodiscard]] const PodTemplate& template_of(const Pod& pod) const { return *of_pods_.at(&pod); }
  /// As the inputs have a group that an event creates.
  [[nodiscard]] const NodeGroup& planned_group(Symbol name) const { return planned_groups_.at(name); }

 private:
  class TemplateBuilder;

  const Scenario& scenario_;
  std::deque<PodTemplate> templates_;
  std::map<std::pair<const Workload*, const ScenarioEvent*>, const PodTemplate*> of_workloads_;
  std::map<const Pod*, const PodTemplate*> of_pods_;
  std::map<Symbol, NodeGroup> planned_groups_;
};

/// The object of a list with the same name as `other`, and the same namespace and kind if it has them. Null if none.
template <class List, class Object>
auto* find_namesake(List& list, const Object& other) {
  return find_if(list, [&](const Object& each) {
    bool same = each.name == other.name;
    if constexpr (requires { each.ns; }) same = same && each.ns == other.ns;
    if constexpr (requires { each.kind; }) same = same && each.kind == other.kind;
    return same;
  });
}

}  // namespace sim::detail::timed

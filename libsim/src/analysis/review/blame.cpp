#include "analysis/review/blame.hpp"

#include "sim/detail/cluster/owners.hpp"

namespace sim::detail::reviewing {
namespace {

bool shapes_nodes(const ChangedObject& object) {
  constexpr std::array kinds{"NodePool", "EC2NodeClass", "NodeClass", "NodeGroup", "ClusterConfig", "NodeOverlay"};
  return contains(kinds, object.kind);
}

/// A change to a template does more than one beside it, and a change to metadata does least.
Place place_in(const ChangedObject& object) {
  for (const std::string_view start : {"spec.template.spec", "spec.template", "spec"}) {
    if (const auto* field = find_if(object.fields, [&](const auto& each) { return each.path.starts_with(start); }))
      return {object.place.file, field->line};
  }
  return object.place;
}

}  // namespace

template <class Test>
const ChangedObject* Blame::first(Test test) const {
  return find_if(change_.objects, [&](const ChangedObject& each) { return !each.is_rejected && test(each); });
}

const ChangedObject* Blame::behind_pool(std::string_view pool) const {
  const Snapshot& snapshot = change_.after.snapshot;
  const NodePool* known = find_if(snapshot.pools, [&](const NodePool& each) { return each.name.text() == pool; });
  const NodeGroup* group = find_group(snapshot.node_groups, pool);
  const ChangedObject* own = first([&](const ChangedObject& each) {
    return each.kind == "NodePool" ? each.name == pool
                                   : each.kind == "NodeGroup" && group != nullptr && group->is_called(each.name);
  });
  const bool drifts_by_itself = known != nullptr && (known->edited_field || known->edited_requirements);
  if (known == nullptr || (own != nullptr && (drifts_by_itself || own->how != ChangedObject::How::Changed))) return own;
  const ChangedObject* of_class =
      first([&](const ChangedObject& each) { return each.title() == class_title(known->node_class); });
  return of_class != nullptr ? of_class : own;
}

Place Blame::for_pool(const std::string& pool) const {
  const ChangedObject* object = behind_pool(pool);
  return object != nullptr ? place_in(*object) : for_all();
}

Place Blame::for_workload(const std::string& workload) const {
  if (const ChangedObject* own =
          first([&](const ChangedObject& each) { return each.name == workload && each.kind != "Service"; }))
    return place_in(*own);
  const Snapshot& snapshot = trial_.before.settled();
  const Owners owners(snapshot);
  const Pod* pod = find_if(
      snapshot.pods, [&](const Pod& each) { return !each.node.empty() && owners.workload_name(each) == workload; });
  if (const Node* node = pod != nullptr ? find_named(snapshot.nodes, pod->node) : nullptr) {
    if (const ChangedObject* home = behind_pool(node->labels.get(label::pool, node->group).text())) {
      const ChangedObject* successor = first([&](const ChangedObject& each) {
        return home->how == ChangedObject::How::Deleted && each.how == ChangedObject::How::Added &&
               (each.kind == "NodePool" || each.kind == "NodeGroup");
      });
      return place_in(successor != nullptr ? *successor : *home);
    }
  }
  const std::string ns = workload.substr(0, workload.find('/') + 1);
  const ChangedObject* near = first([&](const ChangedObject& each) { return each.name.starts_with(ns); });
  return near != nullptr ? place_in(*near) : for_all();
}

Place Blame::for_object(const std::string& title, Place otherwise) const {
  const ChangedObject* object = first([&](const ChangedObject& each) { return each.title() == title; });
  return object != nullptr ? place_in(*object) : std::move(otherwise);
}

Place Blame::for_all() const {
  const ChangedObject* object = first(shapes_nodes);
  if (object == nullptr) object = first([](const ChangedObject&) { return true; });
  if (object == nullptr && !change_.objects.empty()) object = &change_.objects.front();
  return object != nullptr ? place_in(*object) : Place{};
}

}  // namespace sim::detail::reviewing

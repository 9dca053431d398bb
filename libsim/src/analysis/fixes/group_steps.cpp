#include "analysis/fixes/steps.hpp"

namespace sim::detail::fixes {
namespace {

Step group_step(Impact impact, Topic topic, std::string description, std::vector<GroupPatch> patches) {
  return {impact, std::move(topic), std::move(description),
          [patches = std::move(patches)](Snapshot& snapshot) { append(snapshot.group_patches, patches); }};
}

/// All the full groups at once, since pods may need each of their zones.
Step raise_maxima(std::vector<GroupPatch> full) {
  constexpr std::int64_t boundless = 100'000;
  std::vector<GroupPatch> lifted = full;
  for (GroupPatch& each : lifted) each.max_size = boundless;
  Step lift = group_step(Impact::Ceiling, {Topic::Setting::GroupMaxima}, "lift the maximum of the node groups",
                         std::move(lifted));
  lift.settle = [full = std::move(full)](Run& run, int slack) {
    std::vector<GroupPatch> raised;
    std::vector<std::string> changes;
    for (const GroupPatch& each : full) {
      const std::int64_t before = each.max_size.value_or(0);
      const std::int64_t lacking = run.view().groups().of(run.view().symbols().intern(each.name))->target - before;
      if (lacking <= 0) continue;
      raised.push_back({.name = each.name, .max_size = before + (lacking << slack)});
      changes.push_back(fmt::format("{} from {} to {}", each.name, before, before + (lacking << slack)));
    }
    return group_step(Impact::Ceiling, {Topic::Setting::GroupMaxima},
                      "raise the maximum of node group " + list_some(changes), std::move(raised));
  };
  return lift;
}

}  // namespace

void add_group_steps(const std::vector<GroupFinding>& findings, std::vector<Step>& steps) {
  std::vector<GroupPatch> full;
  for (const GroupFinding& finding : findings) {
    const NodeGroup& group = *finding.state->group;
    if (finding.stage == GroupStage::Maximum) full.push_back({.name = group.name.str(), .max_size = group.max_size});
    const bool undiscovered = finding.stage == GroupStage::NotScaled && !group.autoscaled;
    const Tags tags = undiscovered ? Tags{{std::string(enabled_tag), "true"}} : finding.missing_tags;
    if (tags.empty()) continue;
    const auto words = map_to_vector(tags, [](const auto& each) { return each.first + "=" + each.second; });
    steps.push_back(group_step(undiscovered ? Impact::Ceiling : Impact::Nothing,
                               {Topic::Setting::GroupTags, group.name},
                               fmt::format("tag node group {} with {}", group.name, fmt::join(words, " and ")),
                               {{.name = group.name.str(), .tags = tags}}));
  }
  if (!full.empty()) steps.push_back(raise_maxima(std::move(full)));
}

}  // namespace sim::detail::fixes

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/model/node_group.hpp"

namespace sim::detail {

/// One version of a launch template, or a launch configuration.
struct LaunchTemplate {
  std::string id;
  std::string name;
  std::int64_t version = 1;
  bool is_default = true;
  Symbol instance_type;
  bool spot = false;
  std::optional<std::int64_t> disk_bytes;
  std::string user_data;
};

/// A node group as one input describes it. Other inputs may add its launch template or its Auto Scaling group.
struct GroupDraft {
  NodeGroup group;
  std::string template_id;
  std::string template_name;
  std::string template_version;  ///< A number, `$Latest` or `$Default`.
  Symbol fallback_type;          ///< For a group whose launch template names no type either.
  bool from_eks = false;         ///< It describes a managed group, and not the Auto Scaling group behind one.
};

struct GroupDrafts {
  std::vector<GroupDraft> groups;
  std::vector<LaunchTemplate> templates;
};

}  // namespace sim::detail

#pragma once

#include "io/decoder.hpp"
#include "io/review/locator.hpp"

namespace sim::detail {

/// The node groups that the two sides describe, and the version of Kubernetes. They are no objects of a cluster, so
/// they are compared once they have been decoded, and their changes become events.
class GroupChanges {
 public:
  /// `in` has decoded the cluster.
  GroupChanges(Decoder& in, const Side& base, const Side& head);

  /// Adds the base's groups that the cluster's inputs lack, and what those inputs do not say of the others.
  void complete(Snapshot& cluster) const;
  void play(Scenario& after, Locator& in_base, Locator& in_head, Change& change) const;

 private:
  struct Described {
    Snapshot objects;
    std::string version;
    std::optional<std::string> error;
    std::vector<std::filesystem::path> files;
  };

  static Described decode(Decoder& in, const Side& side);
  void apply_groups(Scenario& after, Locator& in_head, Change& change) const;
  void upgrade_pools(Scenario& after, const Place& place, Change& change) const;

  const Side& head_side_;
  Described base_;
  Described head_;
};

}  // namespace sim::detail

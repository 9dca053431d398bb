#pragma once

#include "analysis/review/trial.hpp"

namespace sim::detail::reviewing {

/// Finds the line of a change that most likely causes something.
class Blame {
 public:
  Blame(const Change& change, const ReviewTrial& trial) : change_(change), trial_(trial) {}

  /// For what happens to the nodes of a NodePool or a node group.
  [[nodiscard]] Place for_pool(const std::string& pool) const;
  /// For what happens to the pods of a workload, named `namespace/name`.
  [[nodiscard]] Place for_workload(const std::string& workload) const;
  /// `title` is like `PodDisruptionBudget shop/web`. If that object is not changed, the place is `otherwise`.
  [[nodiscard]] Place for_object(const std::string& title, Place otherwise) const;
  /// For what happens to the cluster as a whole.
  [[nodiscard]] Place for_all() const;

 private:
  template <class Test>
  const ChangedObject* first(Test test) const;
  [[nodiscard]] const ChangedObject* behind_pool(std::string_view pool) const;

  const Change& change_;
  const ReviewTrial& trial_;
};

}  // namespace sim::detail::reviewing

#pragma once

#include "control/cluster_autoscaler/loop.hpp"
#include "engine/timed/component.hpp"

namespace sim::detail::timed {

/// Cluster Autoscaler's scans, and EC2 Auto Scaling, which keeps each group at its size.
class GroupLoop : Component {
 public:
  using Component::Component;

  void begin();
  /// At the end of each moment: asks for a scan if one could come to something.
  void notice();
  /// Whether it has found, or may yet find, a group for a pod.
  [[nodiscard]] bool may_help(PodId pod) const;
  /// After the DaemonSets have changed.
  void forget_templates();

  // group_launches.cpp
  void create(Symbol name);
  /// A node no longer counts for its group, which replaces it unless it has been made smaller.
  void release(NodeId id);
  /// Asks for the nodes that a group lacks.
  void refill(autoscaler::GroupState& group_state);

 private:
  using GroupState = autoscaler::GroupState;
  struct Status {
    std::int64_t requested = 0;
    Duration backoff{};
    Duration failed_at{};
    Duration backs_off_until{};
    Duration refills_at{};
    std::optional<Duration> created_at;  // while its creation waits for its nodes
  };

  void scan();
  std::vector<PodId> pods_past_their_delay();
  [[nodiscard]] bool are_old_enough(std::span<const PodId> pods) const;
  [[nodiscard]] Duration age_of(PodId id) const;
  [[nodiscard]] bool is_large() const;
  bool scale_up(autoscaler::Loop& loop);
  void scan_at(Duration time);

  // group_shrinking.cpp
  void forget_stale_verdicts();
  [[nodiscard]] bool has_candidates() const;
  [[nodiscard]] Duration next_deadline() const;
  void review(autoscaler::Loop& loop);
  void remove_unneeded();
  void take_away(NodeId id, bool has_pods);

  // group_launches.cpp
  void request(GroupState& group_state, std::span<const PodId> planned);
  void launch(NodeId id, GroupState& group_state, Duration requested_at);
  void fail(GroupState& group_state, const Failure& failure, NodeId id);
  void fail_creation(GroupState& group_state);

  const ClusterAutoscalerSettings& settings_ = snapshot_.cluster_autoscaler;
  Duration interval_ = std::max<Duration>(delays_.scan.value_or(settings_.scan_interval), std::chrono::seconds(1));
  Duration first_scan_{};
  Timer scan_{events_, [this] { scan(); }};
  std::map<const GroupState*, Status> statuses_;

  // What the latest scans saw.
  std::uint64_t refusals_ = 0;
  std::uint64_t node_version_ = 0;
  std::uint64_t reviewed_version_ = 0;
  std::uint64_t noticed_version_ = 0;
  Duration changed_at_{};
  Duration scanned_at_{-1};
  Duration reviewed_at_{};
  Duration unplaced_at_{};  // when it last found no group for some pods
  bool has_more_ = false;   // there are more candidates than one scan takes on
  bool tries_again_ = false;
  std::optional<std::size_t> nominated_;  // how many pods had a place at the latest scale-up

  std::vector<std::pair<Handle<NodeId>, Duration>> unneeded_;     // since when
  std::vector<std::pair<Handle<NodeId>, Duration>> unremovable_;  // until when
  Duration deletes_at_ = Duration::max();
};

}  // namespace sim::detail::timed

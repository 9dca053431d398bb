#pragma once

#include <algorithm>
#include <deque>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "sim/control/karpenter/drafts.hpp"
#include "sim/control/karpenter/survey.hpp"

namespace sim::detail::karpenter {

/// What a trial of consolidation or drift supposes.
struct Premise {
  std::span<const NodeId> absent;
  const IdVector<NodeId, std::uint8_t>* resting = nullptr;  ///< Nodes that evicted pods may not go to.
  bool stops_at_second_node = false;
  bool leaves_none_behind = false;  ///< The other pods of the absent nodes go too, and are not planned for.
};

/// One decision of Karpenter's provisioner: which pods it expects on which nodes, and which nodes it asks for.
/// It reads the cluster, which must not change while the decision is made or examined.
class Provisioner {
 public:
  /// The pods come in the order of their ids. Making another decision from the survey ends the life of this one.
  Provisioner(Survey& survey, Dice& dice, std::span<const PodId> pods, const Premise& premise = {})
      : survey_(survey),
        cluster_(survey.cluster),
        settings_(cluster_.snapshot().karpenter),
        sets_(survey.sets),
        demands_(cluster_, pods, sets_),
        topology_(cluster_, survey.kinds, survey.pool_domains, sets_, vacancies_of(premise, pods)),
        narrower_(sets_, dice),
        drafts_(sets_, narrower_, topology_, dice, survey.ec2.reserved()) {
    survey.begin_trial(premise.absent);
    std::ranges::copy_if(pods, std::back_inserter(unplaced_),
                         [&](PodId pod) { return survey.blueprints.empty() || demands_.of(pod)->objection; });
    if (survey.blueprints.empty()) return;
    for (Demand& demand : demands_.all()) {
      if (!demand.objection) topology_.announce(*demand.shape);
    }
    for (Demand& demand : demands_.all()) {
      if (!demand.objection) add_rung(demand, Wishes(*demand.shape->spec, settings_.ignore_preferences));
    }
    plan(largest_first(pods), premise);
  }

  [[nodiscard]] const std::vector<Draft>& drafts() const { return drafts_.all(); }
  [[nodiscard]] const Selector& requirements_of(const Draft& draft) const { return sets_[draft.requirements]; }
  /// The pods that it expects kube-scheduler to put on nodes that run or are starting.
  [[nodiscard]] const std::vector<std::pair<PodId, NodeId>>& nominations() const { return nominations_; }
  [[nodiscard]] const std::vector<PodId>& unplaced() const { return unplaced_; }

  // For examining the decision.
  [[nodiscard]] const Demand* demand_of(PodId pod) const { return demands_.of(pod); }
  std::deque<Blueprint>& blueprints() { return survey_.blueprints; }
  RequirementSets& sets() { return sets_; }
  Narrower& narrower() { return narrower_; }

 private:
  [[nodiscard]] Vacancies vacancies_of(const Premise& premise, std::span<const PodId> moving) const {
    Vacancies vacancies;
    for (const NodeId node : premise.absent) {
      std::vector<PodId>& staying = vacancies[node];
      if (premise.leaves_none_behind) continue;
      std::ranges::copy_if(cluster_[node].pods, std::back_inserter(staying),
                           [&](PodId pod) { return !std::binary_search(moving.begin(), moving.end(), pod); });
    }
    return vacancies;
  }

  [[nodiscard]] std::vector<PodId> largest_first(std::span<const PodId> pods) const {
    struct Key {
      std::int64_t cpu;
      std::int64_t memory;
      Time created;
      std::string_view uid;
      PodId pod;
    };
    std::vector<Key> keys;
    keys.reserve(pods.size());
    for (const PodId id : pods) {
      const Resources& requests = cluster_.shape_of(id).requests;
      const Pod& pod = *cluster_[id].pod;
      if (!demands_.of(id)->objection) keys.push_back({requests.cpu, requests.memory, pod.created, pod.uid, id});
    }
    std::ranges::sort(keys, [](const Key& a, const Key& b) {
      return std::tie(b.cpu, b.memory, a.created, a.uid, a.pod) < std::tie(a.cpu, a.memory, b.created, b.uid, b.pod);
    });
    return map_to_vector(keys, &Key::pod);
  }

  /// A pod that fits nowhere goes to the back, since later pods may open a way for it. The decision ends when every
  /// pod that is left has failed since the last one was placed.
  void plan(const std::vector<PodId>& pods, const Premise& premise) {
    std::deque<PodId> queue(pods.begin(), pods.end());
    for (std::size_t failures = 0; failures < queue.size();) {
      if (premise.stops_at_second_node && drafts_.all().size() > 1) return;
      const PodId pod = queue.front();
      const NodeId home = cluster_[pod].node;
      queue.pop_front();
      if (place(pod, home && !cluster_[home].leaving() ? premise.resting : nullptr)) {
        failures = 0;
      } else {
        queue.push_back(pod);
        ++failures;
      }
    }
    append(unplaced_, queue);
  }

  bool place(PodId pod, const IdVector<NodeId, std::uint8_t>* closed) {
    Demand& demand = *demands_.of(pod);
    for (std::size_t rung = 0; rung < demand.ladder.size() || extend_ladder(demand); ++rung) {
      const Attempt& attempt = demand.ladder[rung];
      narrower_.begin(attempt);
      if (const NodeId node = survey_.existing.place(pod, demand, attempt, narrower_, topology_, closed)) {
        nominations_.emplace_back(pod, node);
        return true;
      }
      if (drafts_.join(pod, demand, attempt)) return true;
      for (Blueprint& blueprint : survey_.blueprints) {
        const auto outcome = drafts_.open(blueprint, pod, demand, attempt, settings_.best_effort_min_values);
        if (outcome == Drafts::Outcome::Placed) return true;
        if (outcome == Drafts::Outcome::ReservationHeld) return false;
      }
    }
    return false;
  }

  bool extend_ladder(Demand& demand) {
    if (demand.ladder_complete) return false;
    Wishes wishes = demand.ladder.back().wishes;
    demand.ladder_complete = !wishes.relax(survey_.soft_taints);
    if (!demand.ladder_complete) add_rung(demand, std::move(wishes));
    return !demand.ladder_complete;
  }

  void add_rung(Demand& demand, Wishes wishes) {
    Attempt& attempt = demand.ladder.emplace_back(Attempt{.id = AttemptId(attempts_++), .wishes = std::move(wishes)});
    attempt.requirements = sets_.intern(attempt.wishes.node_requirements());
    attempt.hard_requirements = sets_.intern(attempt.wishes.alternatives().front());
    for (const Obligation& each : topology_.obligations(*demand.shape, attempt.wishes)) {
      (each.group->by_host() ? attempt.by_host : attempt.by_domain).push_back(each);
    }
  }

  Survey& survey_;
  const Cluster& cluster_;
  const KarpenterSettings& settings_;
  RequirementSets& sets_;
  Demands demands_;
  Topology topology_;
  Narrower narrower_;
  Drafts drafts_;
  std::vector<std::pair<PodId, NodeId>> nominations_;
  std::vector<PodId> unplaced_;
  std::size_t attempts_ = 0;
};

}  // namespace sim::detail::karpenter

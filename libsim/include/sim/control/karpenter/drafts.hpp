#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "sim/control/karpenter/demand.hpp"

namespace sim::detail::karpenter {

/// A node being planned. It is every instance type that could hold its pods, until it is launched.
struct Draft {
  Blueprint* blueprint = nullptr;
  Host host{};
  SetId requirements;
  MinValues min_values;
  TypeSet types;
  Resources requests;
  std::vector<HostPort> ports;
  std::vector<Symbol> reservations;  ///< It holds one instance of each until it is launched from one of them.
  std::vector<PodId> pods;
};

/// The new nodes of one decision. A pod joins the one with the fewest pods that can take it, whatever that does to the
/// price.
class Drafts {
 public:
  enum class Outcome : std::uint8_t {
    Placed,
    Refused,         ///< And will be until the draft changes.
    RefusedForNow,   ///< Pods placed elsewhere may change that.
    ReservationHeld  ///< It could use a reservation that other drafts hold, so it must wait for the next decision.
  };

  Drafts(RequirementSets& sets, Narrower& narrower, Topology& topology, Dice& dice,
         FlatMap<Symbol, std::int64_t> reserved)
      : sets_(sets), narrower_(narrower), topology_(topology), dice_(dice), reserved_(std::move(reserved)) {}

  [[nodiscard]] const std::vector<Draft>& all() const { return drafts_; }

  bool join(PodId pod, const Demand& demand, const Attempt& attempt) {
    const Resources& wanted = demand.shape->requests;
    for (auto entry = queue_.begin(); entry != queue_.end(); ++entry) {
      if (entry->refused == attempt.id || entry->spare_cpu < wanted.cpu || entry->spare_memory < wanted.memory)
        continue;
      Draft& draft = drafts_[entry->draft];
      const Outcome outcome = add(draft, pod, demand, attempt, false);
      if (outcome == Outcome::Refused) {
        measure(*entry);
        entry->refused = attempt.id;
      } else if (outcome == Outcome::Placed) {
        *entry = {
            entry->spare_cpu - wanted.cpu, entry->spare_memory - wanted.memory, entry->draft, entry->pods + 1, {}};
        std::rotate(entry, entry + 1, std::ranges::lower_bound(entry + 1, queue_.end(), entry->pods, {}, &Entry::pods));
        shuffle_ties();
        return true;
      }
    }
    return false;
  }

  Outcome open(Blueprint& blueprint, PodId pod, const Demand& demand, const Attempt& attempt, bool relax_min_values) {
    Draft draft{.blueprint = &blueprint,
                .host = planned_host(drafts_.size()),
                .requirements = blueprint.requirements(),
                .min_values = blueprint.min_values(),
                .types = blueprint.launchable(blueprint.requirements())};
    blueprint.keep_within_limits(draft.types);
    const Outcome outcome = add(draft, pod, demand, attempt, relax_min_values);
    if (outcome != Outcome::Placed) return outcome;
    blueprint.charge_planned(draft.types);
    Entry entry{.draft = static_cast<std::uint32_t>(drafts_.size()), .pods = 1};
    drafts_.push_back(std::move(draft));
    measure(entry);
    queue_.insert(std::ranges::upper_bound(queue_, entry.pods, {}, &Entry::pods), entry);
    return outcome;
  }

 private:
  /// What a scan needs to pass over a draft without touching it.
  struct Entry {
    std::int64_t spare_cpu = 0;  // never too low
    std::int64_t spare_memory = 0;
    std::uint32_t draft = 0;
    std::uint32_t pods = 0;
    AttemptId refused;
  };

  /// Karpenter orders its drafts with an unstable sort, which at these sizes scrambles those with as many pods. With a
  /// seed that is left to chance; without one they keep their order, as they do upstream at other sizes.
  void shuffle_ties() {
    if (!dice_.seeded() || queue_.size() <= 12 || queue_.size() >= 50) return;
    for (std::size_t i = 1, first_tied = 0; i < queue_.size(); ++i) {
      if (queue_[i].pods != queue_[first_tied].pods) first_tied = i;
      std::swap(queue_[i], queue_[first_tied + dice_.pick(i - first_tied + 1)]);
    }
  }

  void measure(Entry& entry) const {
    const Draft& draft = drafts_[entry.draft];
    entry.spare_cpu = draft.blueprint->most_cpu(draft.types) - draft.requests.cpu;
    entry.spare_memory = draft.blueprint->most_memory(draft.types) - draft.requests.memory;
  }

  /// Changes nothing unless the pod is placed.
  Outcome add(Draft& draft, PodId pod, const Demand& demand, const Attempt& attempt, bool relax_min_values) {
    Blueprint& blueprint = *draft.blueprint;
    if (!tolerates_all(attempt.wishes.tolerations(), blueprint.pool().taints) || !attempt.admitted_on(draft.host) ||
        ports_clash(demand.ports, draft.ports)) {
      return Outcome::Refused;
    }
    const SetId base = sets_.narrow(draft.requirements, attempt.requirements, Unmentioned::OpenIfWellKnown);
    if (!base) return Outcome::Refused;

    Outcome outcome = Outcome::RefusedForNow;
    for (const SetId volumes : demand.volumes) {
      outcome = Outcome::RefusedForNow;
      const SetId narrowed = narrower_.narrow(base, volumes, Unmentioned::OpenIfWellKnown);
      if (!narrowed || !draft.types.intersects(blueprint.launchable(narrowed))) continue;
      total_ = draft.requests;
      total_ += demand.shape->requests;
      types_ = draft.types;
      blueprint.keep_with_room(types_, total_);
      blueprint.keep_with_free_ports(types_, demand.ports);
      if (types_.empty()) return Outcome::Refused;
      types_ &= blueprint.launchable(narrowed);
      if (types_.empty() || (!relax_min_values && !blueprint.spans(draft.min_values, types_))) continue;
      if (reserve(draft, narrowed)) {
        commit(draft, pod, demand, narrowed, relax_min_values);
        return Outcome::Placed;
      }
      outcome = Outcome::ReservationHeld;
    }
    return outcome == Outcome::RefusedForNow && attempt.by_domain.empty() && reserved_.empty() ? Outcome::Refused
                                                                                               : outcome;
  }

  /// A draft holds every reservation that it could be launched from. It may neither pass over one that it could use,
  /// nor lose its last.
  bool reserve(Draft& draft, SetId requirements) {
    if (reserved_.empty()) return true;
    const std::vector<Market>& markets = draft.blueprint->table().markets();
    bool eligible = !draft.reservations.empty();
    std::vector<Symbol> held;
    for (std::size_t i = 0; i < markets.size(); ++i) {
      const Market& market = markets[i];
      if (market.reservation == nullptr || !draft.blueprint->available_in(i).intersects(types_) ||
          !Blueprint::can_buy_in(market, sets_[requirements])) {
        continue;
      }
      eligible = true;
      const Symbol id = market.reservation->id;
      if (contains(draft.reservations, id) || reserved_.get(id) > 0) held.push_back(id);
    }
    if (eligible && held.empty()) return false;
    for (const Symbol id : draft.reservations) ++reserved_[id];
    for (const Symbol id : held) --reserved_[id];
    draft.reservations = std::move(held);
    return true;
  }

  void commit(Draft& draft, PodId pod, const Demand& demand, SetId requirements, bool relax_min_values) {
    draft.requirements = requirements;
    std::swap(draft.types, types_);
    std::swap(draft.requests, total_);
    append(draft.ports, demand.ports);
    draft.pods.push_back(pod);
    if (relax_min_values) {
      for (const auto& [key, wanted] : draft.blueprint->min_values()) {
        draft.min_values[key] = draft.blueprint->count_values(key, draft.types, wanted);
      }
    }
    topology_.record(*demand.shape, draft.blueprint->pool().taints, requirements, draft.host);
  }

  RequirementSets& sets_;
  Narrower& narrower_;
  Topology& topology_;
  Dice& dice_;
  FlatMap<Symbol, std::int64_t> reserved_;  // instances that no draft holds
  std::vector<Draft> drafts_;
  std::vector<Entry> queue_;  // by number of pods
  TypeSet types_;             // scratch, like the next
  Resources total_;
};

}  // namespace sim::detail::karpenter

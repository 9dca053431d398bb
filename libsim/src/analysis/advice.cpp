#include "analysis/advice.hpp"

#include "sim/base/parallel.hpp"

#include "engine/rounds.hpp"

namespace sim::detail {
namespace {

using Narrowing = std::vector<Advice::Requirement>;

/// Less is not worth an edit, and may be lost to the ties that Karpenter settles by chance.
constexpr double least_saving = 0.02;

bool saves_much(HourlyPrice cost, HourlyPrice before) { return cost.usd() < before.usd() * (1 - least_saving); }

Selector selector_of(const Narrowing& narrowing, Symbols& symbols) {
  Selector selector;
  for (const auto& [key, operation, values] : narrowing) {
    const auto listed = map_to_vector(values, [&](const std::string& value) { return symbols.intern(value); });
    selector.require(symbols.intern(key), operation == "In"
                                              ? Requirement::in(listed)
                                              : Requirement::at_most(listed.front().number().value_or(0) - 1));
  }
  return selector;
}

const NodePool& dearest_pool(const RunView& view) {
  std::map<const NodePool*, HourlyPrice> spent;  // the pools lie in one array, so the order is theirs
  for (const Launch& launch : view.log().launches) spent[launch.pool] += launch.offer.price;
  return *std::ranges::max_element(spent, {}, [](const auto& each) { return each.second; })->first;
}

/// The fewest values of a label on which a fleet spends a share of its money.
template <class Value>
Advice::Requirement favourites(const std::vector<Yardstick::Purchase>& fleet, double share, const char* key,
                               Value value_of) {
  std::map<std::string, double> spent;
  double wanted = 0;
  for (const Yardstick::Purchase& each : fleet) {
    spent[std::string(value_of(each.type->name))] += each.price.usd();
    wanted += share * each.price.usd();
  }
  Advice::Requirement requirement{key, "In"};
  do {
    const auto most = std::ranges::max_element(spent, {}, [](const auto& each) { return each.second; });
    requirement.values.push_back(most->first);
    wanted -= most->second;
    spent.erase(most);
  } while (wanted > 1e-9 && !spent.empty());
  std::ranges::sort(requirement.values);
  return requirement;
}

/// Karpenter fills a node until no type could take more, so the mix of its pods picks the type. Keeping to the kinds
/// that a thrifty fleet is made of turns that round.
std::vector<Narrowing> kinds_to_try(const std::vector<Yardstick::Purchase>& fleet) {
  const auto category = [](std::string_view type) { return TypeName(type).category; };
  const auto family = [](std::string_view type) { return TypeName(type).family; };
  std::vector<Narrowing> kinds;
  for (const double share : {0.5, 0.8, 1.0}) {
    for (const Narrowing& each : {Narrowing{favourites(fleet, share, "karpenter.k8s.aws/instance-category", category)},
                                  Narrowing{favourites(fleet, share, "karpenter.k8s.aws/instance-family", family)}}) {
      if (!contains(kinds, each)) kinds.push_back(each);
    }
  }
  return kinds;
}

/// Smaller nodes round up less, and fewer pods decide each one's architecture and type.
std::vector<Narrowing> with_size_caps(const Narrowing& base, std::int64_t largest) {
  std::vector<Narrowing> capped;
  for (std::int64_t cores = 64; cores >= 2 && capped.size() < 3; cores /= 2) {
    if (cores < largest)
      capped.emplace_back(base).push_back({"karpenter.k8s.aws/instance-cpu", "Lt", {std::to_string(cores + 1)}});
  }
  return capped;
}

class Adviser {
 public:
  Adviser(const Snapshot& snapshot, const RunView& view)
      : snapshot_(snapshot),
        view_(view),
        pool_(dearest_pool(view)),
        before_(view.log().outcome()),
        best_{.pool = pool_.name.str(), .added_cost = before_.second} {}

  std::optional<Advice> run(std::vector<Yardstick::Purchase> thrifty) && {
    HourlyPrice thrifty_cost;
    for (const Yardstick::Purchase& each : thrifty) thrifty_cost += each.price;
    std::erase_if(thrifty, [&](const Yardstick::Purchase& each) { return each.pool != &pool_; });
    if (!saves_much(thrifty_cost, before_.second)) return std::nullopt;
    std::int64_t largest = 0;
    for (const Launch& launch : view_.log().launches) {
      if (launch.pool == &pool_) largest = std::max(largest, launch.table->type(launch.offer.type).vcpus);
    }
    if (!thrifty.empty()) try_all(kinds_to_try(thrifty));
    try_all(with_size_caps(best_.requirements, largest));
    if (best_.requirements.empty()) return std::nullopt;

    Symbols symbols = snapshot_.symbols;
    const Selector narrower = selector_of(best_.requirements, symbols);
    best_.drifted_nodes = static_cast<std::size_t>(std::ranges::count_if(snapshot_.nodes, [&](const Node& node) {
      return node.labels.get(label::pool) == pool_.name && !narrower.matches(node.labels);
    }));
    return std::move(best_);
  }

 private:
  void try_all(const std::vector<Narrowing>& candidates) {
    std::vector<std::optional<HourlyPrice>> costs(candidates.size());
    parallel_runs(candidates.size(), 1, view_.options().budget.threads, [&](std::size_t begin, std::size_t end) {
      for (std::size_t i = begin; i < end; ++i) costs[i] = cost_with(candidates[i]);
    });
    // The wider requirement comes first, and a later one must be clearly better to be worth what it gives up.
    for (std::size_t i = 0; i < costs.size(); ++i) {
      const HourlyPrice cost = costs[i].value_or(before_.second);
      if (saves_much(cost, best_.added_cost))
        std::tie(best_.requirements, best_.added_cost) = std::tie(candidates[i], cost);
    }
  }

  [[nodiscard]] std::optional<HourlyPrice> cost_with(const Narrowing& narrowing) const {
    Snapshot edited = snapshot_;
    find_named(edited.pools, pool_.name)->requirements.require(selector_of(narrowing, edited.symbols));
    Rounds rounds(std::move(edited), view_.catalog(), view_.options());
    rounds.run();
    const RunView& trial = rounds.view();
    const auto [pending, cost] = trial.log().outcome();
    const auto loses_a_pod = [&] {
      for (const PodId id : IdRange<PodId>{trial.snapshot().pods.size()}) {
        if (view_.log().pods[id].phase == PodPhase::Placed && trial.log().pods[id].phase != PodPhase::Placed)
          return true;
      }
      return false;
    };
    return pending > before_.first || trial.log().loops || loses_a_pod() ? std::nullopt : std::optional(cost);
  }

  const Snapshot& snapshot_;
  const RunView& view_;
  const NodePool& pool_;
  std::pair<std::size_t, HourlyPrice> before_;  // pods left Pending, and cost
  Advice best_;
};

}  // namespace

std::optional<Advice> find_advice(const Snapshot& snapshot, const RunView& view, const Yardstick& yardstick) {
  return Adviser(snapshot, view).run(yardstick.greedy_fleet());
}

}  // namespace sim::detail

// The settings of NodePools.

#include "sim/detail/cloud/auto_mode.hpp"
#include "sim/detail/cloud/type_table.hpp"

#include "analysis/tune/knobs.hpp"

namespace sim::detail::tuning {
namespace {

using namespace std::chrono_literals;
using Traits = fixes::Standing::Traits;

/// A pool that had nodes in today's replay.
struct UsedPool {
  NodePool pool;
  Traits traits;
  double cost = 0;
  bool is_general = true;   ///< All its nodes were of the categories c, m, r or t.
  bool has_extras = false;  ///< Some had local disks or a faster network, which its pods may count on unsaid.
  std::int64_t oldest_generation = 99;
};

std::vector<UsedPool> used_pools(const Today& today) {
  std::vector<UsedPool> pools;
  for (const NodePool& pool : today.start.pools) {
    UsedPool used{pool, entry_or_empty(today.standing.pools, pool.name.str())};
    for (const Replay::Node& node : today.replay.nodes) {
      if (node.pool != pool.name.text()) continue;
      const TypeName name(node.instance_type);
      const std::string_view rest =
          name.family.substr(name.category.size(), name.family.find('-') - name.category.size());
      used.cost += node.cost;
      used.is_general &= contains(std::array{"c", "m", "r", "t"}, name.category);
      used.has_extras |= rest.find_first_of("dn") != std::string_view::npos;
      used.oldest_generation = std::min(used.oldest_generation, parse_integer(rest.substr(0, 1)).value_or(0));
    }
    if (used.cost > 0 && !pool.replicas && !pool.is_provisioner && !pool.terminating) pools.push_back(std::move(used));
  }
  std::ranges::stable_sort(pools, std::greater{}, &UsedPool::cost);
  return pools;
}

auto tuned_part(const NodePool& pool) {
  const auto nodes = [](const NodeBudget& each) { return std::pair(each.nodes.value, each.nodes.percent); };
  return std::tuple(pool.requirements, pool.consolidation, pool.consolidate_after, map_to_vector(pool.budgets, nodes),
                    pool.weight);
}

/// The least and the most that a requirement on a number allows.
std::pair<std::int64_t, std::int64_t> ends_of(const Requirement* requirement) {
  const Requirement any;
  const Requirement& known = requirement != nullptr ? *requirement : any;
  if (known.is_complement() || known.values().empty()) return {known.low(), known.high()};
  const auto [least, most] =
      std::ranges::minmax(map_to_vector(known.values(), [](Symbol each) { return each.number().value_or(0); }));
  return {least, most};
}

NodePool& revise(Edits& edits, const NodePool& pool) {
  auto* known = find_if(edits.pools, [&](const Revision<NodePool>& each) { return each.before.name == pool.name; });
  return (known != nullptr ? *known : edits.pools.emplace_back(Revision<NodePool>{pool, pool})).after;
}

/// Makes the knobs that some pools share.
class PoolKnobs {
 public:
  PoolKnobs(const Today& today, std::span<const UsedPool> pools, std::vector<Knob>& knobs)
      : today_(today), pools_(pools), knobs_(knobs) {}

  void add_types() {
    begin("categories", true);
    for (const std::string_view categories : {"c", "m", "r", "c, m", "m, r", "c, m, r"}) {
      add(fmt::format("allow the categories {}", categories),
          [categories](Editor edit) { edit.set_categories(split(categories, ", ")); });
    }
    begin("largest", true);
    for (const std::int64_t cores : {4, 8, 16, 32, 64}) {
      const auto starts_above = [&](UsedPool used) {
        const Editor edit{used.pool, used, today_.start.symbols};
        return ends_of(edit.pool.requirements.find(edit.key("cpu"))).first > cores;
      };
      add(
          fmt::format("allow up to {} cores", cores), [cores](Editor edit) { edit.set_cores(std::nullopt, cores); },
          std::ranges::any_of(pools_, starts_above)
              ? "a pool whose smallest size is above that gets it as its only size"
              : "");
    }
    begin("smallest", true);
    for (const std::int64_t cores : {4, 8})
      add(fmt::format("require {} cores or more", cores),
          [cores](Editor edit) { edit.set_cores(cores, std::nullopt); });
    // A core of an older generation is slower, which no figure would show. So the oldest is only ever raised.
    begin("generation", true);
    for (const std::int64_t oldest : {6, 7}) {
      add(fmt::format("require generation {} or later", oldest), [oldest](Editor edit) {
        if (edit.used.oldest_generation < oldest)
          edit.pool.requirements.require(edit.key("generation"), Requirement::at_least(oldest));
      });
    }
  }

  void add_risks() {
    begin("capacityType", true);
    if (today_.options.allows_spot) {
      add(
          "allow spot",
          [](Editor edit) {
            if (!edit.used.traits.spot) edit.widen(label::capacity_type, {value::spot, value::on_demand});
          },
          "pods may then get spot nodes, which EC2 can take back; the figures have only the interruptions that the "
          "Scenario gives");
    }
    begin("architecture", true);
    if (today_.options.allows_architecture) {
      add(
          "allow amd64 and arm64",
          [](Editor edit) {
            if (edit.used.traits.amd64 != edit.used.traits.arm64)
              edit.widen(label::arch, {edit.word("amd64"), edit.word("arm64")});
          },
          "the images of all pods and DaemonSets must then run on both architectures");
    }
  }

  void add_disruption() {
    begin("consolidateAfter", false);
    for (const Duration wait : std::array<Duration, 6>{0s, 1min, 5min, 15min, 30min, 1h})
      add(fmt::format("set consolidateAfter to {}", describe(wait)),
          [wait](Editor edit) { edit.pool.consolidate_after = wait; });
    begin("consolidationPolicy", false);
    add("consolidate only empty nodes", [](Editor edit) { edit.pool.consolidation = ConsolidationPolicy::WhenEmpty; });
    add("consolidate underutilized nodes too",
        [](Editor edit) { edit.pool.consolidation = ConsolidationPolicy::WhenEmptyOrUnderutilized; });
    // A budget of zero, or one with a schedule, is somebody's decision, and stays.
    begin("budget", false);
    for (const std::int64_t percent : {5, 10, 25}) {
      add(
          fmt::format("let {}% of the nodes be disrupted at once", percent),
          [percent](Editor edit) {
            for (NodeBudget& each : edit.pool.budgets) {
              if (each.schedule.empty() && each.reasons.empty() && each.nodes.value > 0) each.nodes = {percent, true};
            }
          },
          "the budget also sets the pace of rolls");
    }
  }

 private:
  struct Editor {
    NodePool& pool;
    const UsedPool& used;
    const Symbols& symbols;

    [[nodiscard]] Symbol word(std::string_view text) const { return symbols.find(text).value_or(Symbol{}); }

    [[nodiscard]] Symbol key(std::string_view name) const {
      const std::string text = fmt::format("karpenter.k8s.aws/instance-{}", name);
      return word(pool.is_auto() ? auto_mode::own_label(text) : text);
    }

    void replace(Symbol label, const Requirement& requirement) const {
      pool.requirements.erase(label);
      pool.requirements.require(label, requirement);
    }

    void widen(Symbol label, std::vector<Symbol> values) const {
      if (const Requirement* old = pool.requirements.find(label); old != nullptr && !old->is_complement())
        append(values, old->values());
      replace(label, Requirement::in(std::move(values)));
    }

    /// A list of families or types gives way to the categories, but not to an older generation or another architecture.
    void set_categories(const std::vector<std::string_view>& categories) const {
      for (const Symbol listing : {key("family"), label::instance_type}) {
        if (!is_listed(listing)) continue;
        if (used.has_extras) return;
        pool.requirements.erase(listing);
        pool.requirements.require(key("generation"), Requirement::at_least(used.oldest_generation));
        if (used.traits.amd64 != used.traits.arm64)
          replace(label::arch, Requirement::in({word(used.traits.amd64 ? "amd64" : "arm64")}));
      }
      replace(key("category"),
              Requirement::in(map_to_vector(categories, [&](std::string_view each) { return word(each); })));
    }

    void set_cores(std::optional<std::int64_t> least, std::optional<std::int64_t> most) const {
      const auto [low, high] = ends_of(pool.requirements.find(key("cpu")));
      if (least.value_or(low) <= low && most.value_or(high) == high) return;
      const std::int64_t top = most.value_or(high);
      replace(key("cpu"), Requirement::at_least(least.value_or(std::min(low, top))) & Requirement::at_most(top));
    }

    [[nodiscard]] bool is_listed(Symbol label) const {
      const Requirement* requirement = pool.requirements.find(label);
      return requirement != nullptr && !requirement->is_complement() && !pool.min_values.contains(label);
    }
  };

  void begin(std::string_view name, bool picks_types) { knobs_.push_back({name, {}, picks_types}); }

  /// Adds a value to the latest knob, for those of the pools that it would change.
  void add(const std::string& what, const std::function<void(Editor)>& edit, std::string note = "") {
    const std::vector<UsedPool> changed = filtered(pools_, [&](const UsedPool& used) {
      NodePool pool = used.pool;
      if (used.is_general || !knobs_.back().picks_types) edit({pool, used, today_.start.symbols});
      return tuned_part(pool) != tuned_part(used.pool);
    });
    if (changed.empty()) return;
    const auto apply = [changed, edit](Edits& edits) {
      for (const UsedPool& used : changed) edit({revise(edits, used.pool), used, edits.symbols});
    };
    const std::string pools =
        changed.size() == 1 ? "NodePool " + changed.front().pool.name.str() : counted(changed.size(), "NodePool");
    knobs_.back().values.push_back({fmt::format("in {}, {}", pools, what), apply, std::move(note)});
  }

  const Today& today_;
  std::span<const UsedPool> pools_;
  std::vector<Knob>& knobs_;
};

/// A pool is put first only if that sends no pod to spot or to another architecture without leave.
Knob weight_knob(const Today& today, const std::vector<UsedPool>& used) {
  constexpr std::size_t most_values = 4;
  constexpr std::int32_t highest_weight = 100;
  Knob knob{"weight", {}, true};
  for (const NodePool& pool : today.start.pools) {
    const Traits own = entry_or_empty(today.standing.pools, pool.name.str());
    const auto others = filtered(
        used, [&](const UsedPool& each) { return each.pool.name != pool.name && each.pool.weight >= pool.weight; });
    const auto is_safe = [&](const UsedPool& other) { return !adds_risk(other.traits, own, today.options); };
    const bool takes_any_pod = pool.taints.empty() && today.standing.pools.contains(pool.name.str()) && !pool.replicas;
    if (!takes_any_pod || others.empty() || !std::ranges::all_of(others, is_safe)) continue;
    const std::int32_t weight = std::ranges::max(today.start.pools, {}, &NodePool::weight).weight + 1;
    if (weight > highest_weight || knob.values.size() == most_values) break;
    knob.values.push_back({fmt::format("in NodePool {}, set the weight to {}", pool.name, weight),
                           [pool, weight](Edits& edits) { revise(edits, pool).weight = weight; }});
  }
  return knob;
}

}  // namespace

void intern_words_of_knobs(Symbols& symbols) {
  for (const char* word : {"c", "m", "r", "amd64", "arm64"}) symbols.intern(word);
  for (const char* name : {"category", "family", "generation", "cpu"}) {
    const Symbol key = symbols.intern(fmt::format("karpenter.k8s.aws/instance-{}", name));
    symbols.intern(auto_mode::own_label(key.str()));
  }
}

std::vector<Knob> find_pool_knobs(const Today& today) {
  constexpr std::size_t most_apart = 2;
  const std::vector<UsedPool> pools = used_pools(today);
  std::vector<Knob> knobs;
  // The dearest pools have knobs of their own, and all the others share theirs.
  for (std::size_t i = 0; i < std::min(pools.size(), most_apart + 1); ++i) {
    PoolKnobs shared(today, std::span(pools).subspan(i, i < most_apart ? 1 : std::dynamic_extent), knobs);
    shared.add_types();
    shared.add_risks();
    shared.add_disruption();
  }
  knobs.push_back(weight_knob(today, pools));
  return knobs;
}

}  // namespace sim::detail::tuning

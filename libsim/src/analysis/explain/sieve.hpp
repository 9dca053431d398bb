#pragma once

#include <functional>

#include "sim/model/explanation.hpp"

#include "engine/run_view.hpp"

namespace sim::detail {
namespace karpenter {
class NodeClaimTemplate;
}

/// The kinds of rule, in the order in which a cause states them.
enum class Origin : std::uint8_t {
  Volume,
  StorageClass,
  VolumeBindingMode,
  PodSelector,
  Spread,
  Affinity,
  AntiAffinity,
  Request,
  Gate,
  Subnets,
  PoolRequirement,
  Taint,
  Cordon,
  Limit,
  MinValues,
  Shortage,
  Toleration,
  HostPort,
  Other
};

/// One rule that narrows where a pod can go.
struct Clause {
  /// What `predicate` is said of.
  enum class Subject : std::uint8_t { Object, Workload, Volume, Claim, Nothing };

  Origin origin = Origin::Other;
  Subject subject = Subject::Nothing;
  std::string predicate;
  std::string field;
  std::string object;     ///< The object to blame. `Subject::Nothing` may have one too.
  Symbol key;             ///< The label, resource or topology key.
  Requirement wanted;     ///< The values of `key` that the rule allows.
  PodId pod;              ///< Whose workload, claim or volume it is.
  std::size_t place = 0;  ///< An index into the pod's claims, or the unavailable patterns.
  Taint taint;
  std::vector<Selector> alternatives;  ///< For a rule on labels: a node must match one of these.
  std::size_t position = 0;            ///< In its `Sieve`, counted from 1.
};

/// Whether two constraints of one `Sieve` ask for the same, as when two pods have the same selector.
bool same_rule(const Clause& a, const Clause& b);

/// The constraint in words, as it holds for all of `pods`, or by default for its own pod.
TracedRule trace(const Clause& clause, const Cluster& cluster, std::span<const PodId> pods = {});

/// The offerings of one pool, or the nodes, and the subset of them that each rule admits.
class Sieve {
 public:
  using Filter = std::function<bool(const Clause&)>;

  /// The members are the offerings of `node_template`, or node ids if that is null. `source` says what they are.
  Sieve(karpenter::NodeClaimTemplate* node_template, BitSet members, Clause source);

  void add(Clause clause, BitSet admitted);
  void add_impossible(Clause clause) { add(std::move(clause), nothing()); }
  /// Adds a rule that removes nothing, but is reported with the next rule that is added.
  void add_premise(Clause clause);
  [[nodiscard]] BitSet nothing() const { return BitSet(members_.stride()); }
  [[nodiscard]] const BitSet& members() const { return members_; }

  [[nodiscard]] karpenter::NodeClaimTemplate* node_template() const { return node_template_; }
  [[nodiscard]] Offer offer(std::size_t member) const;
  [[nodiscard]] const Market& market(std::size_t member) const;
  /// Whether the offering is of a metal or accelerated type, which Karpenter launches only as a last resort.
  [[nodiscard]] bool is_exotic(std::size_t member) const;

  /// The members that all rules admit, but for those that are `waived`.
  [[nodiscard]] BitSet survivors(const Filter& waived = {}) const;
  /// A minimal set of rules that together admit no member. Empty if some member passes all rules.
  [[nodiscard]] std::vector<Clause> conflict() const;
  /// The rules of the conflict are stated for all of `peers`, and the other rules only for their own pod.
  [[nodiscard]] Funnel funnel(const Cluster& cluster, std::span<const PodId> peers = {},
                              const std::function<std::optional<Offering>(const Clause&)>& cheaper = {}) const;

 private:
  struct Entry {
    Clause clause;
    BitSet admitted;
    bool is_premise = false;
  };

  [[nodiscard]] bool names_a_zone_without_subnet(const Clause& clause) const;

  karpenter::NodeClaimTemplate* node_template_;
  BitSet members_;
  Clause source_;
  std::vector<Entry> entries_;
};

}  // namespace sim::detail

#include "analysis/explain/sieve.hpp"

#include "sim/detail/karpenter/launch.hpp"

#include "analysis/wording.hpp"

namespace sim::detail {
namespace {

std::string subject_of(const Clause& clause, const Cluster& cluster, PodId pod) {
  if (clause.subject == Clause::Subject::Object || clause.subject == Clause::Subject::Nothing) return clause.object;
  const PodState& state = cluster[pod];
  if (clause.subject == Clause::Subject::Workload) return cluster.shapes().owners().workload_title(*state.pod);
  const ClaimState& claim = cluster.storage()[state.claims[clause.place]];
  return clause.subject == Clause::Subject::Volume
             ? fmt::format("PersistentVolume {}", claim.volume->name)
             : fmt::format("PersistentVolumeClaim {}/{}", state.pod->ns, claim.name);
}

}  // namespace

bool same_rule(const Clause& a, const Clause& b) {
  if (a.origin == Origin::Other || a.origin == Origin::Shortage) return a.position == b.position;
  const auto canonical = [](const Selector& each) { return karpenter::canonical(each); };
  return std::tie(a.origin, a.key, a.wanted, a.taint) == std::tie(b.origin, b.key, b.wanted, b.taint) &&
         std::ranges::equal(a.alternatives, b.alternatives, {}, canonical, canonical);
}

TracedRule trace(const Clause& clause, const Cluster& cluster, std::span<const PodId> pods) {
  TracedRule rule{.statement = clause.predicate, .field = clause.field};
  for (const PodId pod : clause.pod && !pods.empty() ? pods : std::span(&clause.pod, 1))
    rule.objects.push_back(subject_of(clause, cluster, pod));
  sort_unique(rule.objects);
  std::erase(rule.objects, "");
  if (clause.subject == Clause::Subject::Nothing) return rule;
  rule.statement = fmt::format("{}{} {}", rule.objects.front(), and_more(rule.objects.size()), clause.predicate);
  return rule;
}

Sieve::Sieve(karpenter::NodeClaimTemplate* node_template, BitSet members, Clause source)
    : node_template_(node_template), members_(std::move(members)), source_(std::move(source)) {}

void Sieve::add(Clause clause, BitSet admitted) {
  clause.position = entries_.size() + 1;
  if (!admitted.includes(members_) || members_.empty()) entries_.push_back({std::move(clause), std::move(admitted)});
}

void Sieve::add_premise(Clause clause) { entries_.push_back({std::move(clause), members_, true}); }

const Market& Sieve::market(std::size_t member) const {
  return node_template_->table().markets()[member / node_template_->allowed().stride()];
}

Offer Sieve::offer(std::size_t member) const {
  const std::size_t stride = node_template_->allowed().stride();
  return {node_template_->table().price(member % stride, market(member)), static_cast<std::uint32_t>(member % stride),
          static_cast<std::uint32_t>(member / stride)};
}

bool Sieve::is_exotic(std::size_t member) const {
  return karpenter::is_exotic(node_template_->table(), offer(member).type);
}

BitSet Sieve::survivors(const Filter& waived) const {
  BitSet left = members_;
  for (const Entry& entry : entries_) {
    if (!waived || !waived(entry.clause)) left &= entry.admitted;
  }
  return left;
}

bool Sieve::names_a_zone_without_subnet(const Clause& clause) const {
  if (node_template_ == nullptr || clause.key != label::zone || clause.wanted.is_complement()) return false;
  return std::ranges::any_of(clause.wanted.values(), [&](Symbol zone) {
    return std::ranges::count(node_template_->table().markets(), zone, &Market::zone) == 0;
  });
}

/// The first rule that leaves no member is in the conflict. Going back from it, a rule is needed unless the earlier
/// rules and those kept so far already leave no member.
std::vector<Clause> Sieve::conflict() const {
  std::vector<BitSet> before{members_};
  for (std::size_t i = 0; i < entries_.size() && !before.back().empty(); ++i)
    before.push_back(before.back() & entries_[i].admitted);
  if (!before.back().empty()) return {};

  std::vector<Clause> needed;
  BitSet kept = members_;
  bool next_is_needed = false;
  for (std::size_t i = before.size() - 1; i-- > 0;) {
    if (!entries_[i].is_premise) next_is_needed = before[i].intersects(kept);
    if (!next_is_needed) continue;
    needed.insert(needed.begin(), entries_[i].clause);
    kept &= entries_[i].admitted;
  }
  if (needed.empty() ||
      std::ranges::any_of(needed, [&](const Clause& each) { return names_a_zone_without_subnet(each); }))
    needed.push_back(source_);
  std::ranges::stable_sort(needed, {}, &Clause::origin);
  return needed;
}

Funnel Sieve::funnel(const Cluster& cluster, std::span<const PodId> peers,
                     const std::function<std::optional<Offering>(const Clause&)>& cheaper) const {
  const std::vector<Clause> shared = conflict();
  const auto state = [&](const Clause& clause) {
    const bool is_shared = std::ranges::any_of(shared, [&](const Clause& each) { return same_rule(each, clause); });
    return trace(clause, cluster, is_shared ? peers : std::span<const PodId>()).statement;
  };
  Funnel funnel{node_template_ != nullptr ? "offerings" : "nodes", {{state(source_), members_.size()}}};
  BitSet left = members_;
  for (const Entry& entry : entries_) {
    left &= entry.admitted;
    if (left.size() < funnel.steps.back().left)
      funnel.steps.push_back({state(entry.clause), left.size(), cheaper ? cheaper(entry.clause) : std::nullopt});
  }
  return funnel;
}

}  // namespace sim::detail

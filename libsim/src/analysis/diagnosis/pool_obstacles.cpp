
#include "analysis/diagnosis/obstacles.hpp"
#include "analysis/diagnosis/wording.hpp"

namespace sim::detail {
namespace {

using karpenter::NodeClaimTemplate;
using karpenter::SetId;
using karpenter::Unmentioned;
using Reason = PendingReason;

std::optional<PoolFinding> check_labels_and_taints(const NodePool& pool, const Selector& wanted, const PodSpec& spec) {
  Selector offered = karpenter::declared_requirements(pool);
  offered.require(Selector::of(karpenter::identity_labels(pool)));
  if (const Symbol* key = karpenter::find_conflict(offered, wanted, Unmentioned::OpenIfWellKnown)) {
    const Requirement* given = offered.find(*key);
    return PoolFinding{
        PoolStage::Labels,
        {Reason::NoMatchingLabels,
         fmt::format("it needs {}: {}, and NodePool {} {}", *key, describe(*wanted.find(*key)), pool.name,
                     given != nullptr ? "gives " + describe(*given) : "does not set that label")}};
  }
  if (const Taint* taint = blocking_taint(spec.tolerations, pool.taints)) {
    return PoolFinding{PoolStage::Taints,
                       {Reason::TaintNotTolerated,
                        fmt::format("it does not tolerate {} of NodePool {}", describe(*taint), pool.name)}};
  }
  return std::nullopt;
}

PoolFinding out_of_service(const NodePool& pool, const Snapshot& snapshot) {
  const auto finding = [&](Reason reason, const std::string& why) {
    return PoolFinding{PoolStage::InService, {reason, fmt::format("NodePool {} suits it, but {}", pool.name, why)}};
  };
  const NodeClass* node_class = find_named(snapshot.node_classes, pool.node_class);
  if (pool.replicas) return finding(Reason::PoolLimitReached, "has a fixed number of replicas");
  if (pool.terminating) return finding(Reason::NoCapacity, "is being deleted");
  if (node_class == nullptr)
    return finding(Reason::NodeClassNotReady, fmt::format("its {} is not in the inputs", class_title(pool.node_class)));
  if (node_class->not_ready)
    return finding(Reason::NodeClassNotReady,
                   fmt::format("its {} is not ready: {}", class_title(pool.node_class), *node_class->not_ready));
  return finding(Reason::NodeClassNotReady, "is not ready: " + pool.not_ready.value_or(""));
}

/// Narrows one pool's instance types by one rule after another, until none is left.
class PoolCheck {
 public:
  PoolCheck(const RunView& view, NodeClaimTemplate& node_template, const karpenter::PodData& pod_data,
            const karpenter::Relaxation& relaxation, SetId volumes)
      : ec2_(view.ec2()),
        decision_(*view.last_decision()),
        sets_(decision_.sets()),
        node_template_(node_template),
        table_(node_template.table()),
        pod_data_(pod_data),
        relaxation_(relaxation),
        volumes_(volumes),
        denial_(view.faults().of_pool(Fault::Kind::LaunchDenied, node_template.pool().name)),
        strict_min_values_(!view.snapshot().karpenter.best_effort_min_values) {}

  PoolFinding run() {
    for (const auto step : {&PoolCheck::by_labels, &PoolCheck::by_volumes, &PoolCheck::by_size, &PoolCheck::by_capacity,
                            &PoolCheck::by_ceilings, &PoolCheck::by_limits, &PoolCheck::by_topology}) {
      if (auto finding = (this->*step)()) return std::move(*finding);
    }
    return {PoolStage::Passed, {}};
  }

 private:
  using Result = std::optional<PoolFinding>;

  static Result fail(PoolStage stage, Reason reason, std::string message) {
    return PoolFinding{stage, {reason, std::move(message)}};
  }
  [[nodiscard]] Symbol pool() const { return node_template_.pool().name; }

  [[nodiscard]] bool planned_here() const {
    return std::ranges::count(decision_.new_node_claims(), &node_template_,
                              &karpenter::PlannedNodeClaim::node_template) > 0;
  }

  [[nodiscard]] std::string volume_place() const {
    const Requirement* zone = sets_[volumes_].find(label::zone);
    return zone != nullptr ? "its volume is confined to " + describe(*zone)
                           : "its volume needs " + describe(sets_[volumes_]);
  }

  /// The union of `types_in(market)` over the markets that the requirements allow.
  template <class TypesIn>
  TypeSet across_markets(SetId requirements, TypesIn types_in) const {
    TypeSet types(table_.size());
    for (const Market& market : table_.markets()) {
      if (NodeClaimTemplate::can_buy_in(market, sets_[requirements])) types |= types_in(market);
    }
    return types;
  }

  [[nodiscard]] TypeSet sold(SetId requirements) const {
    return across_markets(requirements, [](const Market& market) { return market.types; }) &
           node_template_.with_labels(sets_[requirements]) & node_template_.allowed();
  }

  /// "spot capacity in ap-northeast-2a".
  [[nodiscard]] std::string capacity_wanted() const {
    const std::vector<Market> markets = filtered(table_.markets(), [&](const Market& market) {
      return NodeClaimTemplate::can_buy_in(market, sets_[node_]) && market.types.intersects(types_);
    });
    return fmt::format("{} capacity in {}", fmt::join(distinct(markets, &Market::capacity_type), " or "),
                       fmt::join(distinct(markets, &Market::zone), " or "));
  }

  [[nodiscard]] std::string why_pool_is_empty() const {
    const Selector& requirements = sets_[node_template_.requirements()];
    for (const auto& [key, requirement] : requirements) {
      if (node_template_.with_labels({{key, requirement}}).empty())
        return fmt::format("NodePool {} wants {}: {}, which no instance type in the zones of its subnets has", pool(),
                           key, describe(requirement));
    }
    if (node_template_.with_labels(requirements).empty())
      return fmt::format("no instance type meets all the requirements of NodePool {} at once", pool());
    return fmt::format("the catalog has no price for the instance types of NodePool {} in the zones of its subnets",
                       pool());
  }

  Result by_labels() {
    node_ = sets_.both(node_template_.requirements(), relaxation_.hard_requirements);
    types_ = sold(node_);
    if (!types_.empty()) return std::nullopt;
    const TypeSet named = node_template_.with_labels(sets_[node_template_.requirements()]);
    if (node_template_.allowed().empty() && !named.empty()) return too_large(named, {});
    if (sold(node_template_.requirements()).empty())
      return fail(PoolStage::InService, Reason::NoCapacity, why_pool_is_empty());
    return fail(
        PoolStage::Labels, Reason::NoMatchingLabels,
        fmt::format("NodePool {} can launch no node with {}", pool(), describe(sets_[relaxation_.hard_requirements])));
  }

  Result by_volumes() {
    const SetId before = std::exchange(node_, sets_.narrow(node_, volumes_, Unmentioned::OpenIfWellKnown));
    if (node_ && !(types_ = sold(node_)).empty()) return std::nullopt;
    const Requirement* zones = sets_[before].find(label::zone);
    if (!karpenter::agree(sets_[relaxation_.hard_requirements], sets_[volumes_]))
      return fail(PoolStage::VolumeZone, Reason::VolumeZoneNotAllowed,
                  volume_place() + ", which its own node selector rules out");
    return fail(PoolStage::VolumeZone, Reason::VolumeZoneNotAllowed,
                fmt::format("{}, where NodePool {} launches no node for it{}", volume_place(), pool(),
                            zones != nullptr ? " (it allows " + describe(*zones) + ")" : ""));
  }

  [[nodiscard]] Result too_large(const TypeSet& candidates, const Resources& requests) const {
    PoolFinding finding{
        PoolStage::Size,
        {Reason::TooLarge, fmt::format("no one instance type of NodePool {} has all that it requests", pool())}};
    finding.shortfall = find_shortfall(node_template_, candidates, requests);
    if (!finding.shortfall) return finding;
    const auto [name, type] = *finding.shortfall;
    if (!node_template_.allowed().contains(type)) {
      finding.cause.message = fmt::format(
          "the kubelet of {} reserves more {} than any node of NodePool {} has; check the units of its kubelet "
          "settings and volumeSize",
          class_title(table_.node_class().name), name, pool());
      return finding;
    }
    const std::int64_t most = node_template_.room(type, name);
    finding.cause.message =
        fmt::format("it requests {} of {}, and Karpenter expects no node of NodePool {} to have more than {} for it",
                    describe(name, requests.get(name)), name, pool(), describe(name, std::max<std::int64_t>(most, 0)));
    if (const std::int64_t whole = table_.allocatable(type).get(name); most < whole)
      finding.cause.message += fmt::format(" ({} before its DaemonSets)", describe(name, whole));
    return finding;
  }

  Result by_size() {
    const TypeSet candidates = types_;
    node_template_.keep_with_room(types_, pod_data_.shape->requests);
    if (types_.empty()) return too_large(candidates, pod_data_.shape->requests);
    node_template_.keep_with_free_ports(types_, pod_data_.ports);
    if (!types_.empty()) return std::nullopt;
    return fail(PoolStage::Size, Reason::HostPortInUse,
                fmt::format("a DaemonSet takes its host port on every node of NodePool {}", pool()));
  }

  [[nodiscard]] TypeSet in_stock(SetId requirements) const {
    return across_markets(requirements, [&](const Market& market) { return ec2_.in_stock(table_, market); });
  }

  Result by_capacity() {
    if (denial_) return PoolFinding{.stage = PoolStage::Capacity, .cause = denial_->cause, .fault = denial_->fault};
    if (const TypeSet stock = in_stock(node_); types_.intersects(stock)) {
      types_ &= stock;
      return std::nullopt;
    }
    const std::string shortage = fmt::format("NodePool {} needs {}, which is unavailable", pool(), capacity_wanted());
    const SetId without_volumes = sets_.both(node_template_.requirements(), relaxation_.hard_requirements);
    TypeSet elsewhere = sold(without_volumes) & in_stock(without_volumes);
    node_template_.keep_with_room(elsewhere, pod_data_.shape->requests);
    if (elsewhere.empty()) return fail(PoolStage::Capacity, Reason::NoCapacity, shortage);
    return fail(PoolStage::Capacity, Reason::VolumeZoneHasNoCapacity, fmt::format("{}; {}", volume_place(), shortage));
  }

  Result by_ceilings() {
    Result first;
    TypeSet granted(table_.size());
    for (const Market& market : table_.markets()) {
      if (!NodeClaimTemplate::can_buy_in(market, sets_[node_])) continue;
      (ec2_.in_stock(table_, market) & types_).for_each([&](std::size_t type) {
        const Denial denial = ec2_.denial(table_, type, market);
        if (denial == Denial::None) granted.insert(type);
        // A full subnet is not what stops the pod if a quota denies the zones that have addresses.
        if (denial != Denial::None &&
            (!first || (first->cause.reason == Reason::SubnetFull && denial == Denial::VcpuQuota)))
          first =
              PoolFinding{PoolStage::Ceilings, cause_of(denial, table_.type(type), market, "NodePool " + pool().str())};
      });
    }
    types_ = granted;
    return granted.empty() ? first : std::nullopt;
  }

  Result by_limits() {
    node_template_.keep_within_limits(types_);
    if (types_.empty()) {
      std::vector<std::string> left;
      for (const auto& [name, limit] : node_template_.pool().limits) {
        left.push_back(fmt::format("{} of {} {}",
                                   describe(name, std::max<std::int64_t>(node_template_.remaining().get(name), 0)),
                                   describe(name, limit), name));
      }
      return fail(PoolStage::Limits, Reason::PoolLimitReached,
                  fmt::format("the limits of NodePool {} leave {}, too little for a node that holds it{}", pool(),
                              fmt::join(left, " and "),
                              planned_here()
                                  ? "; until it is launched, a planned node counts as the largest type that it could be"
                                  : ""));
    }
    for (const auto& [key, wanted] : node_template_.min_values()) {
      const std::int64_t count = node_template_.count_values(key, types_, wanted);
      if (count >= wanted || !strict_min_values_) continue;
      return fail(PoolStage::Limits, Reason::MinValuesNotMet,
                  fmt::format("NodePool {} wants minValues {} of {}, and the types that hold it have {}", pool(),
                              wanted, key, count));
    }
    return std::nullopt;
  }

  Result by_topology() {
    const karpenter::Host fresh = karpenter::planned_host(decision_.new_node_claims().size());
    for (const karpenter::TopologyConstraint& each : relaxation_.by_host) {
      if (each.required && !each.group->admits(fresh, each.counts_itself))
        return blame(each, "it must share a node with other pods, so a new node cannot help");
    }
    std::vector<karpenter::TopologyConstraint> so_far;
    for (const karpenter::TopologyConstraint& each : relaxation_.by_domain) {
      if (!each.required) continue;
      so_far.push_back(each);
      const SetId confined =
          decision_.narrower().confine(node_, so_far, relaxation_.hard_requirements, Unmentioned::OpenIfWellKnown);
      if (confined && types_.intersects(node_template_.launchable(confined))) continue;
      // Where the rule would send the pod if the pool set no bounds.
      const SetId ideal = decision_.narrower().confine(relaxation_.hard_requirements, {&each, 1},
                                                       relaxation_.hard_requirements, Unmentioned::OpenIfWellKnown);
      const Requirement* domains =
          ideal ? sets_[confined ? confined : ideal].find(karpenter::canonical(each.group->key())) : nullptr;
      if (domains == nullptr || (!domains->is_complement() && domains->values().empty()))
        return blame(each, fmt::format("no domain that NodePool {} can reach is open to it", pool()));
      return blame(
          each,
          fmt::format("it must go to {}, where NodePool {} can launch no node for it", describe(*domains), pool()),
          *domains);
    }
    return std::nullopt;
  }

  static Result blame(const karpenter::TopologyConstraint& constraint, const std::string& detail,
                      std::optional<Requirement> domains = {}) {
    const karpenter::GroupKind kind = constraint.group->kind();
    const bool spread = kind == karpenter::GroupKind::Spread;
    const char* affinity = kind == karpenter::GroupKind::Affinity ? "pod affinity" : "pod anti-affinity";
    return PoolFinding{
        .stage = PoolStage::Topology,
        .cause = {spread ? Reason::SpreadCannotBeMet : Reason::AffinityCannotBeMet,
                  fmt::format("by {} over {}, {}", spread ? "its spread" : affinity, constraint.group->key(), detail)},
        .group = constraint.group,
        .domains = std::move(domains)};
  }

  const Ec2& ec2_;
  karpenter::Provisioner& decision_;
  karpenter::RequirementSets& sets_;
  NodeClaimTemplate& node_template_;
  const TypeTable& table_;
  const karpenter::PodData& pod_data_;
  const karpenter::Relaxation& relaxation_;
  SetId volumes_;
  std::optional<Failure> denial_;
  bool strict_min_values_;
  SetId node_;
  TypeSet types_;
};

bool has_devices(const NodeClaimTemplate& node_template, const Resources& requests) {
  const auto has_all = [&](std::size_t type) {
    return std::ranges::all_of(
        requests.extended, [&](const auto& each) { return node_template.table().capacity(type).get(each.first) > 0; });
  };
  return !requests.extended.empty() && !node_template.allowed().where(has_all).empty();
}

/// A pool that has a node for the pod, but cannot launch it now, is to blame before any that has none. Higher is first.
auto rank_of(const PoolFinding& finding) {
  const bool suits = finding.stage >= PoolStage::Capacity;
  // How far a broken pool would get is not known.
  const bool is_broken = finding.stage == PoolStage::InService && finding.cause.reason != Reason::PoolLimitReached;
  const int intent = suits && finding.intent < Intent::clear ? 0 : finding.intent + (is_broken ? 1 : 0);
  return std::tuple(finding.stage == PoolStage::Passed, suits, intent, finding.stage);
}

}  // namespace

std::vector<PoolFinding> find_pool_obstacles(const RunView& view, PodId pod, Intent& intent) {
  karpenter::Provisioner& decision = *view.last_decision();
  const karpenter::PodData& pod_data = *decision.pod_data_of(pod);
  const PodSpec& spec = *pod_data.shape->spec;
  std::vector<PoolFinding> findings;
  const auto note = [&](const NodePool& pool, PoolFinding finding) {
    finding.pool = &pool;
    if (findings.empty() || findings.back().pool != &pool) {
      findings.push_back(std::move(finding));
    } else if (finding.stage > findings.back().stage) {
      findings.back() = std::move(finding);
    }
  };
  for (NodeClaimTemplate& node_template : decision.node_templates()) {
    for (const karpenter::Relaxation& relaxation : pod_data.relaxations) {
      const auto basic =
          check_labels_and_taints(node_template.pool(), relaxation.preferences.alternatives().front(), spec);
      for (const SetId volumes : pod_data.volumes)
        note(node_template.pool(),
             basic ? *basic : PoolCheck(view, node_template, pod_data, relaxation, volumes).run());
    }
  }
  for (const NodePool& pool : view.snapshot().pools) {
    if (karpenter::is_in_service(pool, view.snapshot())) continue;
    for (const Selector& wanted : karpenter::node_alternatives(spec.node_selector, spec.required_nodes)) {
      note(pool, check_labels_and_taints(pool, wanted, spec).value_or(out_of_service(pool, view.snapshot())));
    }
  }
  if (findings.empty())
    return {{PoolStage::Labels, {Reason::NoCapacity, "no node has room for it, and the inputs have no NodePool"}}};
  for (PoolFinding& finding : findings.size() > 1 ? std::span(findings) : std::span<PoolFinding>{}) {
    const NodePool& pool = *finding.pool;
    const NodeClaimTemplate* node_template =
        find_if(decision.node_templates(), [&](const NodeClaimTemplate& each) { return &each.pool() == &pool; });
    Selector labels = karpenter::declared_requirements(pool);
    labels.require(label::pool, Requirement::in({pool.name}));
    finding.intent =
        intent.score(pod, {pool.name, labels, pool.taints,
                           node_template != nullptr && has_devices(*node_template, pod_data.shape->requests)});
  }
  std::ranges::stable_sort(findings, std::greater{}, rank_of);
  return findings;
}

}  // namespace sim::detail

#include "analysis/explain/groups.hpp"
#include "analysis/wording.hpp"

namespace sim::detail {
namespace {

/// A phrase in Karpenter's Events that suggests one cause, and why Karpenter may use it for another.
struct RedHerring {
  std::string_view words;
  PendingReason points_at;
  std::string_view remark;
};

constexpr std::string_view planned_nodes_count =
    "it charges each node that it plans as the largest type that the node could be, so launches that keep failing use "
    "up the limits on paper";
constexpr std::string_view every_pool_objects =
    "it lists the objection of every pool, also of those not meant for the pod";

constexpr std::array red_herrings{
    RedHerring{"all available instance types exceed limits", PendingReason::PoolLimitReached, planned_nodes_count},
    RedHerring{"limits have been exhausted", PendingReason::PoolLimitReached, planned_nodes_count},
    RedHerring{"enough resources", PendingReason::TooLarge, "the types that are large enough fail on another rule"},
    RedHerring{"did not tolerate", PendingReason::TaintNotTolerated, every_pool_objects},
    RedHerring{"Pod should schedule on", PendingReason::NotYetPlanned, "that is its plan, and the node does not come"},
};

class Writer {
 public:
  Writer(Run& run, const Group& group) : run_(run), group_(group), cluster_(run.cluster()) {}

  SharedCause run() && {
    cause_.reason = group_.reason;
    cause_.pods = map_to_vector(group_.pods, [&](PodId pod) { return run_.names()(pod); });
    std::ranges::sort(cause_.pods, {}, &PodRef::name);
    cause_.assumes = map_to_vector(run_.assumed(), [](const OfferingPattern& each) { return to_string(each); });
    cause_.evidence = run_.assumed().empty() ? Evidence::Observed : Evidence::Inferred;
    for (const Clause& clause : group_.conflict) add_rule(clause);
    if (group_.diagnosis.seat == Diagnosis::Seat::Nodes && group_.sieve) add_why_no_other_node();
    if (group_.sieve) cause_.funnel = group_.sieve->funnel(cluster_, group_.peers);
    if (group_.diagnosis.seat == Diagnosis::Seat::Groups) add_groups(*group_.diagnosis.group_findings);
    if (const Sign* sign = run_.signs().behind(group_.diagnosis.cause); sign != nullptr && !sign->hint.empty())
      cause_.hint = sign->hint;
    cause_.bottleneck = find_bottleneck(run_, group_);
    clear_limits();
    read_events();
    add_other_pools();
    compose_message();
    return std::move(cause_);
  }

 private:
  [[nodiscard]] const NodePool* pool() const { return group_.diagnosis.pool(); }

  [[nodiscard]] const Sign* witness_of(const OfferingPattern& pattern) const {
    const auto agree = [](const std::string& a, const std::string& b) { return a == "*" || b == "*" || a == b; };
    return find_if(run_.signs().failures, [&](const Sign& sign) {
      return sign.offerings && agree(sign.offerings->zone, pattern.zone) &&
             agree(sign.offerings->capacity_type, pattern.capacity_type) &&
             (sign.pool.empty() || pool() == nullptr || sign.pool == pool()->name);
    });
  }

  void add_rule(const Clause& clause) {
    TracedRule& rule = cause_.rules.emplace_back(trace(clause, cluster_, group_.peers));
    if (const auto correction = find_correction(run_, clause)) {
      cause_.hint =
          fmt::format("no node or pool has {}; is it {}?",
                      correction->typed_value.empty() ? correction->key : correction->typed_value, correction->meant);
    }
    if (clause.origin == Origin::Subnets && group_.conflict.size() > 1)
      cause_.hint = "a subnet in that zone, which the class's subnetSelectorTerms pick, would open it";
    if (clause.origin != Origin::Shortage) return;

    const OfferingPattern& pattern = run_.view().options().unavailable[clause.place];
    const bool assumed = clause.place >= run_.given().unavailable.size();
    const Sign* sign = witness_of(pattern);
    if (sign == nullptr && assumed)
      supposed_.push_back(fmt::format("{} shortage {}", goods_of(pattern), place_of(pattern)));
    if (sign == nullptr) return;
    cause_.evidence = Evidence::Observed;
    if (sign->cause.reason == PendingReason::NoCapacity || !assumed) {
      if (!contains(cause_.observations, sign->cause.message)) cause_.observations.push_back(sign->cause.message);
      return;
    }
    cause_.reason = sign->cause.reason;
    rule = {sign->cause.message, {sign->object}, sign->field};
    cause_.hint = sign->hint;
    cause_.misleading.emplace_back("Karpenter counts this as insufficient capacity, but EC2 is not short of any");
  }

  void add_groups(const std::vector<GroupFinding>& findings) {
    cause_.funnel = group_funnel(findings);
    for (const GroupFinding& each : std::span(findings).subspan(1)) {
      if (each.hurdle != findings.front().hurdle || each.hurdle < Hurdle::Backoff)
        cause_.other_pools.push_back(each.cause.message);
    }
    for (const OfferingPattern& each : run_.assumed()) {
      if (const Sign* sign = witness_of(each)) {
        cause_.evidence = Evidence::Observed;
        cause_.observations = {sign->cause.message};
      } else {
        supposed_.push_back(fmt::format("{} shortage {}", goods_of(each), place_of(each)));
      }
    }
  }

  void add_why_no_other_node() {
    const bool daemon = cluster_[group_.sample()].is_daemon;
    const char* who = run_.view().autoscales() ? "the autoscaler adds none for such a pod" : "no autoscaler adds one";
    if (!daemon) cause_.rules.push_back({fmt::format("no node that runs is left for it, and {}", who)});
  }

  void clear_limits() {
    const karpenter::NodeClaimTemplate* node_template =
        pool() != nullptr ? run_.pools().node_template_of(pool()->name) : nullptr;
    if (node_template == nullptr || pool()->limits.empty() || group_.involves(Origin::Limit) ||
        group_.diagnosis.findings->front().stage < Stage::VolumeZone || group_.reason == PendingReason::TooLarge)
      return;
    std::vector<std::string> uses;
    for (const auto& [name, limit] : pool()->limits) {
      const std::int64_t left = node_template->remaining().get(name);
      if (left <= cluster_.shape_of(group_.sample()).requests.get(name)) return;
      uses.push_back(fmt::format("{} of {} {}", describe(name, limit - left), describe(name, limit), name));
    }
    cause_.ruled_out.push_back(
        fmt::format("the limits of NodePool {} are not the cause: it uses {}", pool()->name, fmt::join(uses, " and ")));
  }

  void read_events() {
    if (run_.snapshot().events.empty()) return;
    std::set<std::tuple<std::string_view, Symbol, std::string_view>> concerned;
    for (const PodId id : group_.leads) {
      const Pod& pod = *cluster_[id].pod;
      concerned.emplace("Pod", pod.ns, pod.name);
      for (const Symbol claim : pod.claims) concerned.emplace("PersistentVolumeClaim", pod.ns, claim.text());
    }
    for (const Event& event : run_.snapshot().events) {
      if (!concerned.contains({event.kind.text(), event.ns, event.name})) continue;
      if (event.reason == "ProvisioningFailed" && group_.reason == PendingReason::ClaimNotBound &&
          cause_.observations.empty())
        cause_.observations.push_back(
            fmt::format("{} {}/{} reports \"{}\"", event.kind, event.ns, event.name, event.message));
      for (const RedHerring& each : red_herrings) {
        if (each.points_at == cause_.reason || event.message.find(each.words) == std::string::npos) continue;
        cause_.misleading.push_back(fmt::format("Karpenter's \"{}\" misleads: {}", each.words, each.remark));
      }
    }
    sort_unique(cause_.misleading);
  }

  void add_other_pools() {
    if (group_.diagnosis.findings == nullptr) return;
    for (const Finding& finding : *group_.diagnosis.findings) {
      if (finding.pool != pool() && finding.stage != Stage::Passed) cause_.other_pools.push_back(finding.cause.message);
    }
  }

  void compose_message() {
    std::string& text = cause_.message;
    if (!supposed_.empty()) {
      cause_.evidence = Evidence::Inferred;
      text = fmt::format("The likely cause is a {}, which a dump cannot show. Then: ", fmt::join(supposed_, " and a "));
    }
    text += fmt::format("{}", fmt::join(map_to_vector(cause_.rules, &TracedRule::statement), "; "));
    text += ".";
    for (const auto* remarks : {&cause_.ruled_out, &cause_.misleading}) {
      for (const std::string& each : *remarks) text += " " + capitalised(each) + ".";
    }
  }

  Run& run_;
  const Group& group_;
  const Cluster& cluster_;
  SharedCause cause_;
  std::vector<std::string> supposed_;
};

}  // namespace

SharedCause write_up(Run& run, const Group& group) { return Writer(run, group).run(); }

}  // namespace sim::detail

#include <limits>
#include <set>

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "support/run.hpp"
#include "support/small_cluster.hpp"

namespace test {
namespace {

/// Binds the pods in every order, each to every node that kube-scheduler's filters allow. A new node joins just before
/// its first pod, when it holds spread constraints back least. It shares no code with the library.
class EveryBindingOrder {
 public:
  EveryBindingOrder(const SmallCluster& cluster, SmallCluster::Counts pods)
      : cluster_(cluster), hosts_(cluster.hosts), left_(pods) {
    bind_next(0);
  }

  std::int64_t cheapest = std::numeric_limits<std::int64_t>::max();

 private:
  using Host = SmallCluster::Host;
  using Rule = SmallCluster::Rule;
  using App = SmallCluster::App;

  void bind_next(std::int64_t cost) {
    std::vector<Host> state = hosts_;
    std::ranges::sort(state);
    if (cost >= cheapest || !seen_.insert(state).second) return;
    if (left_ == SmallCluster::Counts{}) cheapest = cost;
    for (int app = 0; app < SmallCluster::app_count; ++app) {
      if (left_.at(app) == 0) continue;
      for (std::size_t host = 0; host < hosts_.size(); ++host) bind(app, host, cost);
      const bool has_spot = std::ranges::count(hosts_, true, &Host::is_spot) < cluster_.spot_nodes;
      for (const auto& [millicores, price] : {std::pair(1930, 96'000'000), std::pair(3920, 192'000'000)}) {
        if (has_spot)
          launch(app, {.zone = cluster_.spot_zone, .millicores = millicores, .is_spot = true},
                 cost + std::int64_t{price} * 4 / 10);
        for (int zone = 0; zone < SmallCluster::zone_count; ++zone) launch(app, {zone, millicores}, cost + price);
      }
    }
  }

  void launch(int app, const Host& host, std::int64_t cost) {
    hosts_.push_back(host);
    bind(app, hosts_.size() - 1, cost);
    hosts_.pop_back();
  }

  void bind(int app, std::size_t host, std::int64_t cost) {
    if (!fits(app, hosts_[host]) || !keeps_rules(app, host)) return;
    ++hosts_[host].added.at(app);
    --left_.at(app);
    bind_next(cost);
    ++left_.at(app);
    --hosts_[host].added.at(app);
  }

  [[nodiscard]] bool fits(int app, Host host) const {
    if (cluster_.apps.at(app).barred_zone == host.zone || (cluster_.apps.at(app).disks != App::None && host.zone != 0))
      return false;
    ++host.added.at(app);
    for (int each = 0; each < SmallCluster::app_count; ++each) {
      const App& spec = cluster_.apps.at(each);
      const int pods = host.added.at(each);
      host.millicores -= pods * spec.millicores;
      if (spec.disks != App::None) host.attachments -= spec.disks == App::OneShared ? std::min(pods, 1) : pods;
    }
    return host.millicores >= 0 && host.attachments >= 0;
  }

  [[nodiscard]] int domain_of(const Rule& rule, std::size_t host) const {
    return rule.by_host ? static_cast<int>(host) : hosts_[host].zone;
  }

  /// The selected pods in each domain that has a node outside the barred zone.
  [[nodiscard]] std::map<int, int> count(const Rule& rule, std::optional<int> barred_zone = std::nullopt) const {
    std::map<int, int> pods;
    for (std::size_t host = 0; host < hosts_.size(); ++host) {
      for (int app = 0; app < SmallCluster::app_count && hosts_[host].zone != barred_zone; ++app)
        pods[domain_of(rule, host)] +=
            rule.selects(app) ? hosts_[host].running.at(app) + hosts_[host].added.at(app) : 0;
    }
    return pods;
  }

  [[nodiscard]] bool keeps_spread(int app, std::size_t host, const Rule& rule) const {
    const std::map<int, int> pods = count(rule, cluster_.apps.at(app).barred_zone);
    int fewest = std::ssize(pods) < rule.min_domains ? 0 : SmallCluster::unlimited;
    for (const auto& [domain, there] : pods) fewest = std::min(fewest, there);
    return pods.at(domain_of(rule, host)) + (rule.selects(app) ? 1 : 0) - fewest <= rule.max_skew;
  }

  [[nodiscard]] bool keeps_affinity(int app, std::size_t host, const Rule& rule) const {
    const std::map<int, int> pods = count(rule);
    const bool is_first = std::ranges::all_of(pods, [](const auto& each) { return each.second == 0; });
    return pods.at(domain_of(rule, host)) > 0 || (is_first && rule.selects(app));
  }

  [[nodiscard]] bool is_repelled(int app, std::size_t host, int by) const {
    for (std::size_t other = 0; other < hosts_.size(); ++other) {
      for (const Rule& rule : cluster_.apps.at(by).rules) {
        if (rule.kind == Rule::AntiAffinity && rule.selects(app) && hosts_[other].added.at(by) > 0 &&
            domain_of(rule, other) == domain_of(rule, host))
          return true;
      }
    }
    return false;
  }

  [[nodiscard]] bool keeps_rules(int app, std::size_t host) const {
    for (int other = 0; other < SmallCluster::app_count; ++other) {
      if (is_repelled(app, host, other)) return false;
    }
    return std::ranges::all_of(cluster_.apps.at(app).rules, [&](const Rule& rule) {
      if (rule.kind == Rule::Spread) return keeps_spread(app, host, rule);
      return rule.kind == Rule::Affinity ? keeps_affinity(app, host, rule) : count(rule).at(domain_of(rule, host)) == 0;
    });
  }

  const SmallCluster& cluster_;
  std::vector<Host> hosts_;
  SmallCluster::Counts left_;
  std::set<std::vector<Host>> seen_;
};

SmallCluster::Counts pods_placed_by(const sim::Plan& plan) {
  SmallCluster::Counts pods{};
  for (const auto& [name, node] : nodes_of(plan)) {
    for (int app = 0; app < SmallCluster::app_count; ++app)
      pods.at(app) += name.starts_with(SmallCluster::app_name(app)) ? 1 : 0;
  }
  return pods;
}

sim::Options by_best() {
  return {.packer = sim::packing::Registry::built_in()["best"], .budget = {.effort = 5, .threads = 1}};
}

RC_GTEST_PROP(BoundRules, NoOrderOfBindingIsCheaperThanTheBound, ()) {
  const SmallCluster cluster(*rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<std::uint32_t>()));
  for (const sim::Options& options : {sim::Options{.advise = sim::Advise::Never}, by_best()}) {
    const sim::Plan plan = run(cluster.objects(), options);
    RC_ASSERT_FALSE(testing::Test::HasFailure());
    const std::int64_t cheapest = EveryBindingOrder(cluster, pods_placed_by(plan)).cheapest;
    // Only Karpenter's overshoot of the limit on nodes can make a plan that the search does not find.
    RC_ASSERT(cheapest <= plan.added_cost.nano_usd || cluster.spot_nodes != SmallCluster::unlimited);
    RC_ASSERT(plan.lower_bound.nano_usd <= cheapest);
    RC_TAG(plan.lower_bound.nano_usd == cheapest ? "tight" : "below");
  }
}

/// In units of an m5.large.
double bound_of(const Objects& objects, sim::Options options = {}) {
  options.advise = sim::Advise::Never;
  return static_cast<double>(run(objects, options).lower_bound.nano_usd) / 96'000'000;
}

Objects full_nodes_in_both_zones() { return {node("a", "1m"), node("b", "1m", zone_key + ": us-east-1b")}; }

TEST(BoundRules, SpreadCountsTheDomainsOfRunningNodes) {
  const auto web = [](const std::string& key) {
    return Objects{deployment("web", 4, "cpu: 100m", spread("web", key))};
  };
  EXPECT_EQ(bound_of(karpenter() + full_nodes_in_both_zones() + web(zone_key)), 2);
  EXPECT_EQ(bound_of(karpenter() + full_nodes_in_both_zones() + web(host_key)), 4);
}

TEST(BoundRules, SpreadAllowsOneNodeWhereNoOtherRuns) {
  for (const std::string& key : {zone_key, host_key})
    EXPECT_EQ(bound_of(karpenter() + Objects{deployment("web", 4, "cpu: 100m", spread("web", key))}), 1) << key;
}

TEST(BoundRules, SpreadIsLeftOutWherePodsThatItCountsHaveLeft) {
  // A pod on its way out may have raised the minimum while the others were bound.
  const Objects objects = karpenter() + Objects{priority_class("high", 10),
                                                node("a", "1"),
                                                node("b", "1m"),
                                                running("web-old", "a"),
                                                pod("vip", "cpu: 1", "priorityClassName: high"),
                                                pod("web-1", "cpu: 100m", spread("web", host_key)),
                                                pod("web-2", "cpu: 100m", spread("web", host_key))};
  EXPECT_THAT(run(objects).evictions, SizeIs(1));
  EXPECT_EQ(bound_of(objects), 1);
}

TEST(BoundRules, AffinityKeepsPodsFromFreeRoomInAnotherDomain) {
  for (const std::string& key : {zone_key, host_key}) {
    const Objects objects{node("roomy", "8", zone_key + ": us-east-1b"),
                          pod("cache", "cpu: 1", "nodeSelector: {" + zone_key + ": us-east-1a}"),
                          pod("web", "cpu: 1800m", affinity("podAffinity", "cache", key))};
    EXPECT_EQ(bound_of(karpenter() + objects, by_best()), 2) << key;
  }
}

TEST(BoundRules, PodsWithAffinityToEachOtherShareAZone) {
  const Objects objects{node("a", "2"), node("b", "2", zone_key + ": us-east-1b"),
                        deployment("web", 2, "cpu: 1800m", affinity("podAffinity", "web", zone_key))};
  EXPECT_EQ(bound_of(karpenter() + objects), 1);
}

TEST(BoundRules, AntiAffinityAllowsOnePodInAZone) {
  const Objects objects{node("a1"), node("a2"),
                        deployment("web", 2, "cpu: 1", affinity("podAntiAffinity", "web", zone_key))};
  EXPECT_EQ(bound_of(karpenter() + objects), 1);
}

TEST(BoundRules, AnAttachLimitCountsASharedVolumeOnce) {
  const Objects cluster =
      karpenter() + disk("x", "us-east-1a", "ReadWriteMany") + disk("y", "us-east-1a") +
      Objects{node("old", "4"), pod("a", "cpu: 1", mounts({"x"})),
              pod("elsewhere", "cpu: 1800m", "nodeSelector: {" + zone_key + ": us-east-1b}"),
              object("CSINode", "old", "spec: {drivers: [{name: ebs.csi.aws.com, allocatable: {count: 1}}]}")};
  EXPECT_EQ(bound_of(cluster + Objects{pod("b", "cpu: 1", mounts({"y"}))}), 2);
  EXPECT_EQ(bound_of(cluster + Objects{pod("b", "cpu: 1", mounts({"x"}))}), 1);
}

TEST(BoundRules, ALimitOnNodesRulesOutManySmallOnes) {
  const Objects web{deployment("web", 3, "cpu: 1800m")};
  EXPECT_EQ(bound_of(karpenter() + web), 3);
  EXPECT_EQ(bound_of(karpenter(m5_on_demand, "limits: {nodes: 1}") + web), 4);
}

}  // namespace
}  // namespace test

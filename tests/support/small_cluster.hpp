#pragma once

#include <array>
#include <optional>
#include <random>

#include "support/objects.hpp"

namespace test {

/// A random cluster that is small enough to try every placement in, both as plain data and as manifests.
struct SmallCluster {
  static constexpr int app_count = 3;
  static constexpr int zone_count = 3;
  static constexpr int unlimited = 1000;
  using Counts = std::array<int, app_count>;  ///< Pods of each app.

  struct Rule {
    enum Kind : std::uint8_t { Spread, Affinity, AntiAffinity };
    Kind kind = Spread;
    bool by_host = false;
    unsigned apps = 0;  ///< A bit for each app that it selects.
    int max_skew = 1;
    int min_domains = 1;

    [[nodiscard]] bool selects(int app) const { return (apps >> app & 1U) != 0; }
  };
  struct App {
    enum Disks : std::uint8_t { None, OneEach, OneShared };  ///< They are all in the first zone.
    int replicas = 0;
    int millicores = 0;
    std::optional<int> barred_zone;  ///< By node affinity.
    Disks disks = None;
    std::vector<Rule> rules;
  };
  struct Host {
    int zone = 0;
    int millicores = 0;  ///< What is free before the new pods come.
    int attachments = unlimited;
    bool is_spot = false;
    Counts running{};  ///< These pods have the labels of the apps, and neither their rules nor their requests.
    Counts added{};

    auto operator<=>(const Host&) const = default;
  };

  explicit SmallCluster(std::uint32_t seed) : random_(seed) {
    spot_zone = below(zone_count);
    spot_nodes = below(2) == 0 ? unlimited : 1 + below(2);
    for (int app = 0; app < app_count; ++app) apps.at(app) = random_app(app);
    for (int left = below(4); left > 0; --left) {
      hosts.push_back({below(zone_count), 100 + 900 * below(4), below(2) == 0 ? unlimited : 1});
      for (int& pods : hosts.back().running) pods = std::max(below(7) - 4, 0);
    }
  }

  static std::string app_name(int app) { return fmt::format("app{}", app); }

  /// Both pools sell m5.large and m5.xlarge: one on demand in every zone, and the other as spot in `spot_zone`.
  [[nodiscard]] Objects objects() const {
    const std::string types = in("node.kubernetes.io/instance-type", "m5.large, m5.xlarge");
    const std::string spot = in("karpenter.sh/capacity-type", "spot") + "," + in(zone_key, zone_name(spot_zone));
    const std::string zones = in(zone_key, "us-east-1a, us-east-1b, us-east-1c");
    Objects all{object("EC2NodeClass", "default", "spec: {amiSelectorTerms: [{alias: al2023@latest}]}"),
                pool("main", types + "," + on_demand + "," + zones),
                pool("spot", types + "," + spot, fmt::format("limits: {{nodes: {}}}", spot_nodes))};
    for (std::size_t i = 0; i < hosts.size(); ++i) all = all + objects_of(hosts[i], fmt::format("old{}", i));
    for (int app = 0; app < app_count; ++app) all = all + objects_of(apps.at(app), app_name(app));
    return all;
  }

  std::array<App, app_count> apps;
  std::vector<Host> hosts;
  int spot_zone = 0;
  int spot_nodes = 0;  ///< The limit of the spot pool.

 private:
  int below(int count) { return static_cast<int>(random_() % static_cast<unsigned>(count)); }

  App random_app(int index) {
    App app{1 + below(index == 0 ? 4 : 2), 300 + 600 * below(3)};
    if (below(4) == 0) app.barred_zone = below(zone_count);
    if (below(5) == 0) app.disks = below(2) == 0 ? App::OneEach : App::OneShared;
    for (int left = below(3); left > 0; --left) {
      Rule rule{static_cast<Rule::Kind>(std::max(below(5) - 2, 0)), below(2) == 0,
                below(2) == 0 ? 1U << index : 1U + below(7), 1 + below(4) / 3, std::max(below(8) - 3, 1)};
      // Two rules of one kind have different keys, and two affinity terms select the same pods.
      if (!app.rules.empty() && app.rules[0].kind == rule.kind) {
        rule.by_host = !app.rules[0].by_host;
        if (rule.kind == Rule::Affinity) rule.apps = app.rules[0].apps;
      }
      app.rules.push_back(rule);
    }
    return app;
  }

  static std::string zone_name(int zone) { return fmt::format("us-east-1{}", static_cast<char>('a' + zone)); }

  static Objects objects_of(const Host& host, const std::string& name) {
    Objects all{node(name, fmt::format("{}m", host.millicores), zone_key + ": " + zone_name(host.zone)),
                object("CSINode", name,
                       fmt::format("spec: {{drivers: [{{name: ebs.csi.aws.com, allocatable: {{count: {}}}}}]}}",
                                   host.attachments))};
    for (int app = 0; app < app_count; ++app) {
      for (int i = 0; i < host.running.at(app); ++i)
        all.push_back(running(fmt::format("{}-{}-{}", app_name(app), name, i), name, ""));
    }
    return all;
  }

  static std::string text_of(const Rule& rule) {
    std::string selected;
    for (int app = 0; app < app_count; ++app) selected += rule.selects(app) ? app_name(app) + "," : "";
    const std::string skew =
        fmt::format("maxSkew: {}, minDomains: {}, whenUnsatisfiable: DoNotSchedule", rule.max_skew, rule.min_domains);
    return fmt::format("{{topologyKey: {}, labelSelector: {{matchExpressions: [{}]}}, {}}},",
                       rule.by_host ? host_key : zone_key, in("app", selected), rule.kind == Rule::Spread ? skew : "");
  }

  static Objects objects_of(const App& app, const std::string& name) {
    std::array<std::string, 3> by_kind;
    for (const Rule& rule : app.rules) by_kind.at(rule.kind) += text_of(rule);
    const std::string rules = fmt::format(
        "topologySpreadConstraints: [{1}], affinity: {{podAffinity: {{{0}: [{2}]}}, podAntiAffinity: {{{0}: [{3}]}}, "
        "nodeAffinity: {{{0}: {{nodeSelectorTerms: [{{matchExpressions: [{{key: {4}, operator: NotIn, values: "
        "[{5}]}}]}}]}}}}}},",
        "requiredDuringSchedulingIgnoredDuringExecution", by_kind[Rule::Spread], by_kind[Rule::Affinity],
        by_kind[Rule::AntiAffinity], zone_key, zone_name(app.barred_zone.value_or(zone_count)));
    Objects all;
    for (int i = 0; i < app.replicas; ++i) {
      const bool is_shared = app.disks == App::OneShared;
      const std::string claim = fmt::format("{}-{}", name, is_shared ? 0 : i);
      if (app.disks == App::OneEach || (is_shared && i == 0)) all = all + disk(claim, zone_name(0), "ReadWriteMany");
      all.push_back(pod(fmt::format("{}-{}", name, i), fmt::format("cpu: {}m", app.millicores),
                        rules + (app.disks == App::None ? "" : mounts({claim}))));
    }
    return all;
  }

  std::mt19937 random_;
};

}  // namespace test

// Notations that other programs define: Go's patterns, TOML, YAML 1.1 and RFC 3339.

#include "sim/base/text.hpp"
#include "sim/io/write.hpp"
#include "sim/model/edits.hpp"

#include "support/groups.hpp"

namespace test {
namespace {

std::map<std::string, int> growth_preferring(const std::string& pattern) {
  return growth_of(run(asg({.name = "a-long-name-for-the-on-demand-group-of-the-shop"}) + asg({.name = "SPOT-x"}) +
                       autoscaler_with("--expander=priority") +
                       priorities("{10: [demand], 20: [\"" + pattern + "\"]}") + Objects{pod("web")}));
}

TEST(PriorityPatterns, AreGoExpressions) {
  for (const char* pattern : {"(?i)spot", "(.*)*x", "^(?P<kind>[[:upper:]]+)-"})
    EXPECT_THAT(growth_preferring(pattern), ElementsAre(Pair("SPOT-x", 1))) << pattern;
}

TEST(PriorityPatterns, ALookaheadMakesTheMapInvalidAsInGo) {
  const sim::Snapshot snapshot = parse(priorities("{10: [\"^(?!spot)\"]}"));
  EXPECT_FALSE(snapshot.cluster_autoscaler.priorities);
  EXPECT_THAT(snapshot.warnings, ElementsAre(HasSubstr("not a Go regular expression")));
}

sim::Snapshot group_with_user_data(const std::string& base64) {
  return parse(
      {"{AutoScalingGroups: [{AutoScalingGroupName: g, MinSize: 0, MaxSize: 1, LaunchConfigurationName: c}], "
       "LaunchConfigurations: [{LaunchConfigurationName: c, InstanceType: m5.large, UserData: '" +
       base64 + "'}]}"});
}

TEST(UserData, OfBottlerocketIsReadAsToml) {
  // [settings.kubernetes]
  //   max-pods = 1_10 # a comment
  //   node-labels = {"tier" = "web"}
  //   node-taints.gpu = ["a:NoSchedule", "b:NoExecute"]
  const sim::Snapshot snapshot = group_with_user_data(
      "W3NldHRpbmdzLmt1YmVybmV0ZXNdCiAgbWF4LXBvZHMgPSAxXzEwICMgYSBjb21tZW50CiAgbm9kZS1sYWJlbHMgPSB7InRpZXIi"
      "ID0gIndlYiJ9CiAgbm9kZS10YWludHMuZ3B1ID0gWyJhOk5vU2NoZWR1bGUiLCAiYjpOb0V4ZWN1dGUiXQo=");
  const sim::NodeGroup& group = snapshot.node_groups.at(0);
  EXPECT_EQ(group.family, sim::AmiFamily::Bottlerocket);
  EXPECT_EQ(group.max_pods, 110);
  EXPECT_EQ(fmt::format("{}", fmt::join(group.labels, " ")), "(tier, web)");
  const auto text_of = [](const sim::Taint& each) {
    return fmt::format("{}={}:{}", each.key, each.value, to_string(each.effect));
  };
  EXPECT_THAT(sim::detail::map_to_vector(group.taints, text_of), ElementsAre("gpu=a:NoSchedule", "gpu=b:NoExecute"));
}

TEST(UserData, BrokenTomlIsAWarning) {
  EXPECT_THAT(group_with_user_data("W3NldHRpbmdzLmt1YmVybmV0ZXM=").warnings,  // [settings.kubernetes
              ElementsAre(HasSubstr("not valid TOML")));
}

TEST(DerivedManifests, StringsStayStringsInYaml11) {
  sim::Snapshot snapshot = parse(karpenter());
  sim::NodePool pool = snapshot.pools.at(0);
  for (const auto& [key, value] : {std::pair{"on", "no"}, {"size", "010"}, {"1e3", "null"}})
    pool.labels[snapshot.symbols.intern(key)] = snapshot.symbols.intern(value);
  const auto edits = std::make_shared<sim::detail::Edits>(sim::detail::Edits{snapshot.symbols});
  edits->pools.push_back({pool, pool});
  edits->node_classes.push_back({snapshot.node_classes.at(0), snapshot.node_classes.at(0)});
  EXPECT_THAT(sim::derived_manifests({.derived = edits}),
              AllOf(HasSubstr("\"1e3\": \"null\"\n        \"on\": \"no\"\n        size: \"010\"\n"),
                    HasSubstr("\n---\napiVersion: \"karpenter.k8s.aws/v1\"\n")));
}

TEST(Rfc3339, TakesWhatSpreadsheetsAndDateWriteAndWritesUtc) {
  using sim::detail::parse_time;
  for (const char* text : {"2026-06-01 12:00:00Z", "2026-06-01t12:00:00.999z", "2026-06-01T21:00:00+0900"})
    EXPECT_EQ(sim::detail::time_text(parse_time(text).value_or(sim::Time{})), "2026-06-01T12:00:00Z") << text;
  for (const char* text : {"infinite-future", "99999999999-06-01T12:00:00Z"}) EXPECT_FALSE(parse_time(text)) << text;
}

}  // namespace
}  // namespace test

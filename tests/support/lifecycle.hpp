#pragma once

#include "support/fleet.hpp"
#include "support/timeline.hpp"

// Nodes and workloads in the states that a running cluster leaves them in.
namespace test {

inline std::string with_text(std::string text, const std::string& old, const std::string& replacement) {
  EXPECT_THAT(text, HasSubstr(old));
  return text.replace(text.find(old), old.size(), replacement);
}

/// Node `a` of NodePool main, whose NodeClaim is from midnight. `node_spec` and `claim_spec` are more of their specs.
inline Objects claimed(const std::string& node_spec, const std::string& claim_spec, const std::string& status = "") {
  const std::string since = "name: a, creationTimestamp: '2026-01-01T00:00:00Z', ";
  const Objects plain = owned("a", 4, "a", "on-demand", status);
  return {with_text(with_text(plain[0], "name: a, ", since), "providerID: a, ", "providerID: a, " + node_spec),
          with_text(with_text(plain[1], "name: a, ", since), "status: {", "spec: {" + claim_spec + "}, status: {")};
}

/// "Kind Object: message" for each finding.
inline std::vector<std::string> findings_of(const sim::Replay& result) {
  return sim::detail::map_to_vector(result.findings, [](const sim::Replay::Finding& each) {
    return fmt::format("{} {}: {}", to_string(each.kind), each.object, each.message);
  });
}

inline sim::Snapshot parse_at(const Objects& objects, sim::Duration since_midnight) {
  return parse(objects, {.now = sim::default_start + since_midnight});
}

}  // namespace test

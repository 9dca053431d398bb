#include "sim/detail/cluster/cluster.hpp"

#include "support/run.hpp"

namespace test {
namespace {

using sim::detail::Cluster;
using sim::detail::NodeId;
using sim::detail::PodId;
using sim::detail::Shapes;

TEST(Shapes, PodsThatDifferOnlyInLabelsThatNoRuleReadsShareAShape) {
  const sim::Snapshot snapshot = parse({pod("a"), pod("b"), pod("c", "cpu: 2")});
  const Shapes shapes(snapshot, {});
  EXPECT_EQ(shapes.of_pod(0), shapes.of_pod(1));
  EXPECT_NE(shapes.of_pod(0), shapes.of_pod(2));

  const sim::Snapshot read = parse({pod("a"), pod("b"), pod("c", "cpu: 1", spread("a"))});
  EXPECT_NE(Shapes(read, {}).of_pod(0), Shapes(read, {}).of_pod(1));
}

TEST(Cluster, UnbindUndoesBindAndACopyIsLeftAlone) {
  const sim::Snapshot snapshot = parse(
      disk("data", "us-east-1a") + Objects{node("n"), pod("web", "cpu: 1", spread("web") + "," + mounts({"data"}))});
  const Shapes shapes(snapshot, {});
  Cluster cluster(snapshot, shapes);
  const auto counted = [&](const Cluster& each) {
    return each.selected(each.shape_of(PodId(0)).spread.front()).get(NodeId(0)).all;
  };

  cluster.bind(PodId(0), NodeId(0));
  const Cluster branch = cluster;
  cluster.unbind(PodId(0));

  EXPECT_EQ(counted(cluster), 0);
  EXPECT_EQ(cluster[NodeId(0)].usage.requested, sim::Resources{});
  EXPECT_EQ(cluster.storage()[cluster[PodId(0)].claims.front()].users, 0);
  EXPECT_EQ(counted(branch), 1);
  EXPECT_EQ(branch[NodeId(0)].usage.requested.cpu, 1000);
}

TEST(ChangeLog, NamesEachNodeThatHasChangedSinceAVersionOnce) {
  sim::detail::ChangeLog log;
  std::vector<int> changes;
  for (int step = 0; step < 60; ++step) {
    log.record(NodeId(changes.emplace_back(step * step % 11)));
    for (int version = 0; version <= step + 1; ++version) {
      std::vector<NodeId> expected(changes.begin() + version, changes.end());
      sim::detail::sort_unique(expected);
      ASSERT_EQ(log.since(version), expected);
    }
  }
}

}  // namespace
}  // namespace test

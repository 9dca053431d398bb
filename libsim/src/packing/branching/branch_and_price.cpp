// Dives and trees take turns. A tree over the whole problem is complete, and so gives the proof; there are two, with
// different rules, and the first to finish ends the search. A dive buys bins as the linear program suggests, and
// searches a tree over only what is left, which finds good packings far sooner.

#include <array>
#include <set>

#include "packing/branching/children.hpp"
#include "packing/branching/relaxation.hpp"
#include "packing/search/searches.hpp"

namespace sim::detail::solver {
namespace {

/// The nodes of a search that are still to be solved.
struct OpenTree {
  /// Depth first finds packings. Taking the lowest bound raises the bound of the whole tree, but keeps more nodes open.
  enum class Order : std::uint8_t { DepthFirst, LowestBound };

  /// Limits the memory of a tree, in `Node::entries` over all of its nodes.
  static constexpr std::size_t most_entries = 1'000'000;

  std::vector<Node> nodes;
  PairRule rule = PairRule::LargestItem;
  Order order = Order::DepthFirst;
  /// The lowest bound of a node that could be neither pruned nor split.
  Cost abandoned = std::numeric_limits<Cost>::max();

  [[nodiscard]] Cost bound() const {
    Cost least = abandoned;
    for (const Node& node : nodes) least = std::min(least, node.bound);
    return least;
  }

  /// An estimate of the share of the memory limit that is in use, if the nodes are as large as `sample`.
  [[nodiscard]] double fullness(const Node& sample) const {
    return static_cast<double>(nodes.size() * sample.entries()) / most_entries;
  }

  Node take_next() {
    auto next = nodes.rbegin();
    if (order == Order::LowestBound && fullness(nodes.back()) < 0.5)
      next = std::ranges::min_element(nodes.rbegin(), nodes.rend(), {}, &Node::bound);
    Node node = std::move(*next);
    nodes.erase(std::prev(next.base()));
    return node;
  }
};

class BranchAndPrice {
 public:
  BranchAndPrice(const Model& model, Fleet& best, std::uint64_t seed, Meter& meter)
      : model_(model), best_(best), random_(seed), meter_(meter) {}

  void run(const std::vector<Load>& patterns) {
    Node root{.residual = ResidualModel(model_), .bound = best_.lower_bound};
    add_columns(root, best_.loads);
    add_columns(root, patterns);
    // If the root is too hard, the caller has some of the budget left for other searches.
    Meter for_root = meter_.part(0.6);
    const bool solved = solve(root, for_root);
    best_.lower_bound = std::max(best_.lower_bound, std::min(root.bound, best_.supply.spent));
    if (!solved) return;
    std::array trees{OpenTree{{root}, PairRule::LargestItem},
                     OpenTree{{root}, PairRule::LargestPair, OpenTree::Order::LowestBound}};
    const auto is_open = [](const OpenTree& tree) { return !tree.nodes.empty(); };
    for (std::size_t round = 0; std::ranges::any_of(trees, is_open) && !is_over(); ++round) {
      OpenTree& tree = trees.at(round % trees.size());
      const std::size_t before = solved_;
      dive(root, tree.rule, round);
      explore(tree, std::max<std::size_t>(solved_ - before, 10));
      raise_bound(tree);
    }
  }

 private:
  static void add_columns(Node& node, const std::vector<Load>& loads) {
    std::set<Pattern> distinct;
    for (const Load& load : loads) {
      Pattern pattern{load.type, load.portions};
      std::ranges::sort(pattern.portions);
      if (distinct.insert(pattern).second)
        node.columns.push_back({std::make_shared<const Pattern>(std::move(pattern))});
    }
  }

  [[nodiscard]] bool is_over() const { return best_.is_optimal() || meter_.spent(); }
  [[nodiscard]] bool is_pruned(const Node& node) const { return node.bound >= best_.supply.spent; }

  void raise_bound(const OpenTree& tree) {
    best_.lower_bound = std::max(best_.lower_bound, std::min(tree.bound(), best_.supply.spent));
  }

  /// Solves the node's program, and keeps the solution if it is a better packing. Returns whether the node is solved
  /// and may hold a better one still.
  bool solve(Node& node, Meter& meter) {
    if (is_pruned(node)) return false;
    ++solved_;
    if (relax(node, best_.supply.spent, table_, meter) != Relaxed::Solved) return false;
    if (const auto purchases = whole_solution(node)) {
      meter.charge(300 * best_.loads.size());
      if (std::optional<Fleet> fleet = node.residual.complete(model_, *purchases)) best_.keep_better(std::move(*fleet));
    }
    return !is_pruned(node);
  }

  /// Solves up to `count` more nodes of the tree.
  void explore(OpenTree& tree, std::size_t count) {
    for (const std::size_t last = solved_ + count; !tree.nodes.empty() && solved_ < last && !is_over();) {
      Node node = tree.take_next();
      const bool solved = solve(node, meter_);
      if (is_pruned(node)) continue;
      const Cost bound = node.bound;
      std::vector<Node> children;
      if (solved && tree.fullness(node) < 1) children = split(std::move(node), tree.rule);
      if (children.empty()) tree.abandoned = std::min(tree.abandoned, bound);
      for (Node& child : children) tree.nodes.push_back(std::move(child));
    }
  }

  /// Buys bins until no better packing is left. Then takes the purchases back step by step, and searches what remains.
  void dive(const Node& root, PairRule rule, std::size_t round) {
    constexpr double share_per_step = 0.12;
    std::vector<Node> path{root};
    // A better packing may have been found since the root was solved, which rules out more patterns.
    if (round > 0 && !solve(path.back(), meter_)) return;
    const double noise = round == 0 ? 0 : 0.3;
    while (!is_over()) {
      std::optional<Node> next = round_some(path.back(), share_per_step, noise, random_);
      if (!next || !solve(*next, meter_)) break;
      path.push_back(std::move(*next));
    }
    const std::size_t last = solved_ + 100 + 20 * round;
    for (; path.size() > 1 && solved_ < last && !is_over(); path.pop_back()) {
      OpenTree rest{{std::move(path.back())}, rule};
      explore(rest, last - solved_);
    }
  }

  const Model& model_;
  Fleet& best_;
  Random random_;
  Meter& meter_;
  TableKnapsack table_;
  std::size_t solved_ = 0;  // how many nodes
};

}  // namespace

Fleet branch_and_price(const Model& model, Fleet start, const std::vector<Load>& patterns, std::uint64_t seed,
                       Meter& meter) {
  if (start.unplaced == 0 && !start.is_optimal() && model.quotas.empty())
    BranchAndPrice(model, start, seed, meter).run(patterns);
  return start;
}

}  // namespace sim::detail::solver

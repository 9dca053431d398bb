#include <iostream>

#include "sim/analysis/predict.hpp"
#include "sim/io/read.hpp"

int main(int argc, char** argv) try {
  const sim::Snapshot snapshot = sim::read_snapshot({argv + 1, argv + argc});
  const sim::Options options{.scales = {{.ns = "shop", .name = "web", .amount = 40}}};
  const sim::Plan plan = sim::predict(snapshot, sim::embedded_catalog("us-east-1"), options);
  std::cout << plan.new_nodes.size() << " new nodes for $" << plan.added_cost.usd() << " an hour\n";
} catch (const sim::InputError& error) {
  std::cerr << error.what() << '\n';
  return 2;
}

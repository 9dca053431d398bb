#include <iostream>

#include "sim/packing/bounds.hpp"

int main() {
  const sim::packing::Problem problem{
      .items = {{.name = "web", .size = {1500, 2}, .count = 40}, {.name = "db", .size = {1000, 12}, .count = 6}},
      .types = {{.name = "c", .capacity = {8000, 16}, .cost = 34}, {.name = "r", .capacity = {4000, 32}, .cost = 25}}};
  const sim::packing::Solution found = sim::packing::pack(problem, "best", {.effort = 100});
  std::cout << found.bins.size() << " bins cost " << found.cost << ", and none can cost less than "
            << sim::packing::lower_bounds(problem).best() << '\n';
}

#pragma once

#include <string>

namespace test {

struct Outcome {
  int status = 0;
  std::string out;
  std::string err;
};

/// Runs the driver through a shell, from the project's root.
Outcome provsim(const std::string& arguments);

inline const std::string demo = "scenarios/web-scale-out/cluster.yaml --scale shop/web=40";

}  // namespace test

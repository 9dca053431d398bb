#pragma once

#include <iostream>

#include "sim/analysis/regression.hpp"
#include "sim/model/scheduling.hpp"
#include "sim/packing/packer.hpp"

// The `provsim` command as a library, for a program that adds to it. Link `provsim::driver`.
namespace sim {

struct Extensions {
  SchedulerPlugins plugins;                                   ///< For every run.
  packing::Registry packers = packing::Registry::built_in();  ///< What `--packer` may name.
};

/// Does what `provsim` does with these arguments, and returns its exit status. During a search or a watch it catches
/// the first SIGINT.
int run_driver(const std::vector<std::string>& arguments, const Extensions& extensions = {},
               std::ostream& out = std::cout, std::ostream& err = std::cerr);

/// Runs one scenario as `provsim test` does with these flags. Throws `InputError` for flags that it does not take.
ScenarioVerdict test_scenario(const std::filesystem::path& file, const std::vector<std::string>& flags = {},
                              const Extensions& extensions = {});

}  // namespace sim

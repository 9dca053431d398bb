#pragma once

#include <memory>

#include "engine/run_view.hpp"

namespace sim::detail {

/// Runs the controllers until they settle. The pointer owns the run, which the catalog and the options must outlive.
std::shared_ptr<const RunView> simulate(Snapshot snapshot, const Catalog& catalog, const Options& options,
                                        std::vector<Fault> faults = {});

}  // namespace sim::detail

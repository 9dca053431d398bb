#pragma once

#include "sim/io/inputs.hpp"

#include "io/files.hpp"

namespace sim::detail {

/// A List for each kind that is read, from `kubectl get`.
std::vector<NamedText> ask_kubectl(const KubectlOptions& options, Warnings& warnings);

}  // namespace sim::detail

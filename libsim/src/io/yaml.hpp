#pragma once

#include <string>
#include <string_view>

#include "sim/base/warnings.hpp"

namespace sim::detail {

/// Rewrites a YAML stream as JSON documents, one after another, so that there is only one decoder. Empty documents are
/// dropped. A plain scalar that is not null, a boolean or an integer becomes a string, so `1.10` keeps its zero.
std::string yaml_to_json(std::string_view yaml, const std::string& file, Warnings& warnings);

}  // namespace sim::detail

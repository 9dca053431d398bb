#pragma once

#include "io/write/envelope.hpp"

namespace sim::detail {

/// A YAML stream with one document for each object. Members that are empty lists or maps are left out.
std::string yaml_documents(const std::vector<Json>& objects);

}  // namespace sim::detail

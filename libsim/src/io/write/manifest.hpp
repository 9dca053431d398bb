#pragma once

#include "io/dump/notation.hpp"

// The fields of an object that a fix may change, as Kubernetes writes them. A field that is not set is left out.

namespace sim::detail {

Json editable_part(const NodePool& pool);
Json editable_part(const NodeClass& node_class);
Json editable_part(const Node& node);
Json editable_part(const StorageClass& storage_class);
Json editable_part(const Volume& volume);
Json editable_part(const Workload& workload);
Json editable_part(const Pod& pod);

/// A whole manifest, with the fields that an object derived from node groups has.
Json manifest_of(const NodePool& pool);
Json manifest_of(const NodeClass& node_class);

}  // namespace sim::detail

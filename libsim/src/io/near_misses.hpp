#pragma once

#include <string>
#include <string_view>

namespace sim::detail {

class Decoder;
class ObjectStore;

/// Throws, with the cure, if a file is one of those that are often given in place of a dump.
void refuse_near_miss(std::string_view bytes, const std::string& file);

/// Warns of kinds that the objects refer to and the inputs have none of, with the command that fetches each.
void warn_of_missing_kinds(Decoder& in, const ObjectStore& store);

}  // namespace sim::detail

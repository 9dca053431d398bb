#pragma once

#include <string>
#include <string_view>

namespace sim::detail {

class Decoder;
class ObjectStore;

/// Throws, with a remedy, for what is often given in place of a dump: an archive, `kubectl describe` or an error.
void refuse_wrong_format(std::string_view bytes, const std::string& file);

/// Warns of kinds that the objects refer to and the inputs have none of, with the command that fetches each.
void warn_of_missing_kinds(Decoder& in, const ObjectStore& store);

}  // namespace sim::detail

#include "io/formats.hpp"

#include "io/field.hpp"

namespace sim::detail {

void check_format_version(const Field& version, std::int32_t newest) {
  if (version.int32(1, 1) > newest)
    version.reject(fmt::format("is newer than {}, which this release reads; upgrade provsim", newest));
}

}  // namespace sim::detail

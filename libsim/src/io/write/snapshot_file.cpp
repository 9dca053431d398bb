#include "sim/io/dump.hpp"
#include "sim/io/write.hpp"

#include "io/files.hpp"

namespace sim {

void save_snapshot(const Snapshot& snapshot, const std::filesystem::path& file) {
  detail::write_file(file, to_json(snapshot));
}

}  // namespace sim

#include "sim/io/dump.hpp"

#include "io/files.hpp"
#include "io/kinds/writers.hpp"

namespace sim {

std::string to_json(const Snapshot& snapshot) {
  using namespace detail;
  List list;
  // Earlier releases need the settings first, so that a controller's Deployment overrides them, and the clock last, so
  // that it overrides the times of the objects.
  for (const auto write : {write_settings_and_groups, write_policies, write_node_classes, write_node_pools,
                           write_node_overlays, write_scheduler_config, write_node_claims, write_nodes, write_storage,
                           write_workloads, write_scalers, write_pods, write_events, write_recording})
    write(snapshot, list);
  return std::move(list).finish();
}

void save_snapshot(const Snapshot& snapshot, const std::filesystem::path& file) {
  detail::write_file(file, to_json(snapshot));
}

}  // namespace sim

#pragma once

#include "sim/model/scene.hpp"

#include "engine/run_view.hpp"

namespace sim::detail {

/// The engine's cluster as it is now, or null unless the options ask for it.
std::shared_ptr<const Scene> draw_scene(const RunView& view);

}  // namespace sim::detail

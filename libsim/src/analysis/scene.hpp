#pragma once

#include "sim/engine/engine.hpp"
#include "sim/model/scene.hpp"

namespace sim::detail {

/// The engine's cluster as it is now, or null unless the options ask for it.
std::shared_ptr<const Scene> draw_scene(Engine& engine);

}  // namespace sim::detail

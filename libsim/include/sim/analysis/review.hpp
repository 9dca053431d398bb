#pragma once

#include "sim/model/catalog.hpp"
#include "sim/model/options.hpp"
#include "sim/model/review.hpp"

namespace sim {

/// Replays a cluster without a change and with it, until each has settled, and judges the difference. It throws like
/// `replay`.
Review review(const Change& change, const Catalog& region, const Options& given = {}, const ReviewPolicy& policy = {});

/// The cluster once its pods run and its autoscalers have nothing left to do.
Snapshot settled(Scenario scenario, const Catalog& catalog, const Options& options = {});

}  // namespace sim

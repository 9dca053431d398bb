#pragma once

#include "sim/io/review.hpp"

// The sentences that every form of a review shares.

namespace sim::detail {

/// The verdict, and then what the change does, a sentence for each topic.
std::vector<std::string> review_headlines(const Review& review);

std::string_view to_word(Severity severity);
std::string_view to_word(ChangedObject::How how);
/// `pool.yaml:12`.
std::string place_text(const Place& place);
/// The first few of the fields that differ.
std::string fields_text(const ChangedObject& object);

}  // namespace sim::detail

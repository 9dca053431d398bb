#pragma once

#include "sim/model/karpenter.hpp"

#include "io/field.hpp"

// A recording holds no role, user data, tag or annotation, and yet must show whether a manifest changes one. So it has
// a fingerprint of each setting that makes nodes drift.

namespace sim::detail {

inline constexpr std::string_view fingerprint_annotation = "provsim/fingerprints";

/// The fields of a class that Karpenter hashes.
inline constexpr std::string_view hashed_fields =
    "role instanceProfile tags context associatePublicIPAddress detailedMonitoring metadataOptions instanceStorePolicy "
    "blockDeviceMappings kubelet userData placementGroupSelector networkInterfaces connectionTracking cpuOptions "
    "ephemeralStorage advancedCompute advancedNetworking advancedSecurity snatPolicy networkPolicy certificateBundles";

/// Four hex digits, which are too few to tell a secret from the many other texts that share them. Empty for no text.
std::string fingerprint(std::string_view text);

/// A text that two objects share if Karpenter takes their setting to be the same. A NodePool has only `annotations`.
std::string setting_of(const Field& root, std::string_view field);

/// Those of a whole NodePool or class.
Fingerprints take_fingerprints(const Field& root);
/// Those of any NodePool or class, where `original` is what it was before a later input. Nullopt for one of a recording
/// that has none.
std::optional<Fingerprints> fingerprints_of(const Field& root, const std::optional<Field>& original = std::nullopt);
/// As the annotation holds them.
std::string fingerprints_text(const Fingerprints& fingerprints);

/// Whether a setting differs. Nullopt if `before` is from a recording that has no fingerprints.
std::optional<bool> setting_changes(const Field& before, const Field& after, std::string_view field);

}  // namespace sim::detail

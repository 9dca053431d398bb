#pragma once

#include <functional>

#include "sim/io/inputs.hpp"
#include "sim/io/write.hpp"
#include "sim/model/review.hpp"

// Reading a change, and writing the verdict on it. Input that cannot be used throws `InputError`, but what is wrong
// with the head's manifests is a finding.
namespace sim {

/// Each entry is a file or a folder, `REVISION:PATH` for one in git, or a revision alone for the other side's paths.
struct ChangePaths {
  std::vector<std::string> base;
  std::vector<std::string> head;
};

/// Works out what applying the difference from base to head does to a cluster. If the inputs have no node, `settle` is
/// given them with the base, and returns the cluster that stands in.
Change read_change(const ChangePaths& paths, const Inputs& cluster, const std::function<Snapshot(Scenario)>& settle,
                   const ReadOptions& options = {});

ReviewPolicy read_review_policy(const std::filesystem::path& file);

std::string to_json(const Review& review, const std::optional<Timing>& timing = std::nullopt);
std::string to_text(const Review& review);
/// A comment for a pull request, within GitHub's limit on the length of one.
std::string to_markdown(const Review& review);
/// SARIF 2.1.0.
std::string to_sarif(const Review& review);

}  // namespace sim

#pragma once

#include <string>
#include <string_view>

#include "sim/packing/packer.hpp"

#include "io/files.hpp"

// One reader for each format of packing problem. `file` is what messages call the text.

namespace sim::detail {

packing::Problem read_vbp(std::string_view text, const std::string& file);
packing::Problem read_bpplib(std::string_view text, const std::string& file);
packing::Problem read_vmp(std::string_view text, const std::string& file);
/// Any of those three, told apart by its first lines.
packing::Problem read_number_table(std::string_view text, const std::string& file);

packing::Problem read_json_problem(std::string text, const std::string& file, Warnings& warnings);

bool is_pod_list(std::string_view text);
bool is_node_list(std::string_view text);
/// The lists of Alibaba's GPU trace.
packing::Problem read_trace(const NamedText& pods, const NamedText& nodes, bool count_nodes);

/// Costs are read in billionths. This keeps only the decimals that some cost has.
void drop_unused_decimals(packing::Problem& problem);

/// What an external packer is sent.
std::string packing_request(const packing::Problem& problem, const packing::Budget& budget);

}  // namespace sim::detail

#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

#include "sim/base/warnings.hpp"

namespace sim::detail {

/// The most that one file may hold once it is unpacked. It is the JSON parser's limit, less some slack.
inline constexpr std::size_t max_file_bytes = 4'000'000'000;

/// A file's bytes, unpacked if it is gzipped. `-` is standard input.
std::string read_file(const std::filesystem::path& path);

/// What messages call a file.
std::string display_name(const std::filesystem::path& path);

/// The JSON and YAML files in and below a folder, in the order of their paths.
std::vector<std::filesystem::path> list_folder(const std::filesystem::path& folder, Warnings& warnings);

}  // namespace sim::detail

#include "io/files.hpp"

#include <algorithm>
#include <cerrno>
#include <memory>
#include <system_error>

#include <unistd.h>
#include <zlib.h>

#include "sim/base/error.hpp"

namespace sim::detail {

namespace fs = std::filesystem;

std::string display_name(const fs::path& path) { return path == "-" ? "standard input" : path.string(); }

std::string read_file(const fs::path& path) {
  const auto fail = [&](std::string_view why) { return InputError(fmt::format("{}: {}", display_name(path), why)); };
  constexpr std::string_view too_large =
      "it holds more than the limit of 4 GB; dump each namespace to a file of its own";
  constexpr unsigned chunk = 1U << 18;
  std::error_code unknown_size;
  const std::uintmax_t size = fs::file_size(path, unknown_size);
  if (!unknown_size && size > max_file_bytes) throw fail(too_large);

  const std::unique_ptr<gzFile_s, decltype(&gzclose)> file(
      path == "-" ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(path.c_str(), "rb"), gzclose);
  if (!file) throw fail(std::generic_category().message(errno));
  std::string bytes;
  if (!unknown_size) bytes.reserve(size + std::size_t{2} * chunk);
  for (int got = 1; got > 0;) {
    const std::size_t filled = bytes.size();
    if (filled > max_file_bytes) throw fail(too_large);
    bytes.resize(filled + chunk);
    got = gzread(file.get(), &bytes[filled], chunk);
    bytes.resize(filled + static_cast<std::size_t>(std::max(got, 0)));
  }
  int status = Z_OK;
  gzerror(file.get(), &status);
  if (status == Z_ERRNO) throw fail(std::generic_category().message(errno));
  if (status != Z_OK) throw fail("the gzip data is damaged or cut short; copy the file again");
  return bytes;
}

std::vector<fs::path> list_folder(const fs::path& folder, Warnings& warnings) {
  std::vector<fs::path> files;
  try {
    for (auto entry = fs::recursive_directory_iterator(folder); entry != fs::end(entry); ++entry) {
      std::string name = lower_case(entry->path().filename().string());
      if (name.ends_with(".gz")) name.resize(name.size() - 3);
      if (name.starts_with('.')) {
        entry.disable_recursion_pending();
      } else if (entry->is_directory()) {
        continue;
      } else if (name.ends_with(".json") || name.ends_with(".yaml") || name.ends_with(".yml")) {
        files.push_back(entry->path());
      } else {
        warnings.add("in a folder, only .json, .yaml and .yml files are read", entry->path().string());
      }
    }
  } catch (const fs::filesystem_error& error) {
    throw InputError(fmt::format("{}: {}", folder.string(), error.code().message()));
  }
  if (files.empty()) throw InputError(fmt::format("{}: the folder has no .json, .yaml or .yml file", folder.string()));
  std::sort(files.begin(), files.end());
  return files;
}

}  // namespace sim::detail

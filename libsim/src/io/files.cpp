#include "io/files.hpp"

#include <algorithm>
#include <cerrno>
#include <optional>
#include <system_error>

#include <unistd.h>
#include <zlib.h>

#include "io/deferred_signals.hpp"

namespace sim::detail {

namespace fs = std::filesystem;

void write_file(const fs::path& path, std::string_view bytes) {
  std::error_code error;
  // A pipe or a device cannot be renamed over, nor can the file behind /dev/stdout. A link should be kept.
  const fs::file_status status = fs::status(path, error);
  const bool in_place = (exists(status) && !is_regular_file(status)) || path.string().starts_with("/dev/");
  const fs::path target = !in_place && exists(status) ? fs::canonical(path) : path;
  const fs::path draft = in_place ? path : fs::path(fmt::format("{}.{}.part", target.string(), getpid()));
  std::optional<DeferredSignals> deferred;  // a pipe may block for ever, so Ctrl-C must still end a write to one
  if (!in_place) deferred.emplace();
  gzFile out = gzopen(draft.c_str(), path.extension() == ".gz" ? "wbe" : "wbeT");
  if (!in_place && exists(status)) fs::permissions(draft, status.permissions(), error);
  const bool is_whole = gzfwrite(bytes.data(), 1, bytes.size(), out) == bytes.size();
  const bool is_written = gzclose(out) == Z_OK && is_whole;
  error = is_written ? std::error_code() : std::error_code(errno, std::generic_category());
  if (is_written && !in_place) fs::rename(draft, target, error);
  if (!error) return;
  if (std::error_code ignored; !in_place) fs::remove(draft, ignored);
  refuse("{}: it cannot be written: {}", path.string(), error.message());
}

std::string display_name(const fs::path& path) { return path == "-" ? "standard input" : path.string(); }

std::string extension_of(const fs::path& path) {
  const fs::path name = lower_case(path.filename().string());
  return (name.extension() == ".gz" ? name.stem() : name).extension().string();
}

std::vector<fs::path> list_folder(const fs::path& folder, Warnings& warnings,
                                  const std::vector<std::string>& extensions,
                                  const std::function<bool(const fs::path&)>& is_used_elsewhere) {
  const auto listed = [&](std::string_view last_joint) {
    return fmt::format("{} {} {}", fmt::join(extensions.begin(), extensions.end() - 1, ", "), last_joint,
                       extensions.back());
  };
  std::vector<fs::path> files;
  try {
    for (auto entry = fs::recursive_directory_iterator(folder, fs::directory_options::follow_directory_symlink);
         entry != fs::end(entry); ++entry) {
      if (entry->path().filename().string().starts_with('.')) {
        entry.disable_recursion_pending();
      } else if (entry->is_directory()) {
        continue;
      } else if (contains(extensions, extension_of(entry->path()))) {
        files.push_back(entry->path());
      } else if (!is_used_elsewhere || !is_used_elsewhere(entry->path())) {
        warnings.add(fmt::format("in a folder, only {} files are read", listed("and")), entry->path().string());
      }
    }
  } catch (const fs::filesystem_error& error) {
    refuse("{}: {}", folder.string(), error.code().message());
  }
  if (files.empty()) refuse("{}: the folder has no {} file", folder.string(), listed("or"));
  std::sort(files.begin(), files.end());
  return files;
}

}  // namespace sim::detail

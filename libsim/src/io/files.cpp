#include "io/files.hpp"

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <memory>
#include <system_error>

#include <unistd.h>
#include <zlib.h>

#include "sim/base/error.hpp"

namespace sim::detail {

namespace fs = std::filesystem;

namespace {

/// Closes `opened`, which is null if `errno` says why. `size` is zero if it is not known.
std::string read_all(gzFile opened, const std::string& name, std::uintmax_t size) try {
  const std::unique_ptr<gzFile_s, decltype(&gzclose)> file(opened, gzclose);
  const auto fail = [&](std::string_view why) { return InputError(fmt::format("{}: {}", name, why)); };
  constexpr std::string_view too_large =
      "it holds more than the limit of 4 GB; dump each namespace to a file of its own";
  constexpr unsigned chunk = 1U << 18;
  constexpr std::size_t unpacked_freely = 1U << 26;
  constexpr std::size_t most_ratio = 500;
  if (!file) throw fail(std::generic_category().message(errno));
  if (size > max_file_bytes) throw fail(too_large);
  std::string bytes;
  bytes.reserve(size + std::size_t{2} * chunk);
  for (int got = 1; got > 0;) {
    const std::size_t filled = bytes.size();
    if (filled > max_file_bytes) throw fail(too_large);
    if (const auto packed = gzoffset(file.get());
        filled > unpacked_freely && packed > 0 && filled / packed > most_ratio)
      throw fail(fmt::format("it unpacks to more than {} times its size; if it is sound, gunzip it first", most_ratio));
    bytes.resize(filled + chunk);
    got = gzread(file.get(), &bytes[filled], chunk);
    bytes.resize(filled + static_cast<std::size_t>(std::max(got, 0)));
  }
  int status = Z_OK;
  gzerror(file.get(), &status);
  if (status == Z_ERRNO) throw fail(std::generic_category().message(errno));
  if (status != Z_OK) throw fail("the gzip data is damaged or cut short; copy the file again");
  return bytes;
} catch (const std::bad_alloc&) {
  throw InputError(fmt::format("{}: there is not enough memory to hold it", name));
}

}  // namespace

void write_file(const fs::path& path, std::string_view bytes) {
  std::error_code error;
  // A pipe or a device cannot be renamed over, nor can the file behind /dev/stdout. A link should be kept.
  const fs::file_status status = fs::status(path, error);
  const bool in_place = (exists(status) && !is_regular_file(status)) || path.string().starts_with("/dev/");
  const fs::path target = !in_place && exists(status) ? fs::canonical(path) : path;
  const fs::path draft = in_place ? path : fs::path(fmt::format("{}.{}.part", target.string(), getpid()));
  std::ofstream out(draft, std::ios::binary);
  if (!in_place && exists(status)) fs::permissions(draft, status.permissions(), error);
  out << bytes;
  out.close();
  error = out ? std::error_code() : std::error_code(errno, std::generic_category());
  if (out && !in_place) fs::rename(draft, target, error);
  if (!error) return;
  if (std::error_code ignored; !in_place) fs::remove(draft, ignored);
  throw InputError(fmt::format("{}: it cannot be written: {}", path.string(), error.message()));
}

std::string display_name(const fs::path& path) { return path == "-" ? "standard input" : path.string(); }

std::string read_file(const fs::path& path) {
  std::error_code unknown_size;
  const std::uintmax_t size = fs::file_size(path, unknown_size);
  return read_all(path == "-" ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(path.c_str(), "rb"), display_name(path),
                  unknown_size ? 0 : size);
}

std::string read_descriptor(int descriptor, const std::string& name) {
  return read_all(gzdopen(dup(descriptor), "rb"), name, 0);
}

std::string extension_of(const fs::path& path) {
  const fs::path name = lower_case(path.filename().string());
  return (name.extension() == ".gz" ? name.stem() : name).extension().string();
}

std::vector<fs::path> list_folder(const fs::path& folder, Warnings& warnings,
                                  const std::vector<std::string>& extensions,
                                  const std::function<bool(const fs::path&)>& spoken_for) {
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
      } else if (!spoken_for || !spoken_for(entry->path())) {
        warnings.add(fmt::format("in a folder, only {} files are read", listed("and")), entry->path().string());
      }
    }
  } catch (const fs::filesystem_error& error) {
    throw InputError(fmt::format("{}: {}", folder.string(), error.code().message()));
  }
  if (files.empty()) throw InputError(fmt::format("{}: the folder has no {} file", folder.string(), listed("or")));
  std::sort(files.begin(), files.end());
  return files;
}

}  // namespace sim::detail

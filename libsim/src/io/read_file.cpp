// Reads a file or standard input, plain or gzipped, and refuses one past the size limit before it fills the memory.

#include <cerrno>
#include <memory>
#include <system_error>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "io/files.hpp"
#include "io/spool.hpp"

namespace sim::detail {
namespace {

/// The most of an input that is held in memory before its size is known.
constexpr std::size_t most_unmeasured = std::size_t{1} << 30;

/// Gives the unpacked bytes of an input one chunk at a time, and throws as soon as they pass a limit.
class ChunkReader {
 public:
  explicit ChunkReader(const std::filesystem::path& path) : name_(display_name(path)) {
    const int descriptor = path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC);
    struct stat status {};
    if (descriptor < 0 || fstat(descriptor, &status) != 0) fail(std::generic_category().message(errno));
    if (S_ISREG(status.st_mode)) file_size_ = status.st_size;
    file_.reset(gzdopen(descriptor, "rb"));
    if (!file_) throw std::bad_alloc();
    check_input_size(name_, file_size_);
  }

  /// Zero for a pipe or a device, which cannot be read twice.
  [[nodiscard]] std::size_t file_size() const { return file_size_; }
  [[nodiscard]] bool is_gzipped() const { return gzdirect(file_.get()) == 0; }

  /// Empty at the end of the input.
  std::string_view next() {
    constexpr std::size_t unpacked_freely = 1U << 26;
    constexpr std::size_t most_ratio = 500;
    const int got = gzread(file_.get(), chunk_.data(), static_cast<unsigned>(chunk_.size()));
    int status = Z_OK;
    gzerror(file_.get(), &status);
    if (status == Z_ERRNO) fail(std::generic_category().message(errno));
    if (status != Z_OK) fail("the gzip data is damaged or cut short; copy the file again");
    unpacked_ += got;
    check_input_size(name_, unpacked_);
    if (const auto packed = gzoffset(file_.get());
        unpacked_ > unpacked_freely && packed > 0 && unpacked_ / packed > most_ratio)
      fail(fmt::format("it unpacks to more than {} times its size; if it is sound, gunzip it first", most_ratio));
    return {chunk_.data(), static_cast<std::size_t>(got)};
  }

  /// Reads to the end without keeping anything. Returns the unpacked size of the whole input.
  std::size_t measure() {
    while (!next().empty()) continue;
    return unpacked_;
  }

  /// Reads a file from its start, given its unpacked size.
  std::string read_whole(std::size_t size) {
    std::string bytes;
    bytes.reserve(size + parser_padding);
    gzrewind(file_.get());
    unpacked_ = 0;
    for (std::string_view chunk = next(); !chunk.empty(); chunk = next()) bytes.append(chunk);
    return bytes;
  }

  [[noreturn]] void fail(std::string_view problem) const { refuse("{}: {}", name_, problem); }

 private:
  std::string name_;
  std::unique_ptr<gzFile_s, decltype(&gzclose)> file_{nullptr, gzclose};
  std::string chunk_ = std::string(std::size_t{1} << 16, '\0');
  std::size_t file_size_ = 0;
  std::size_t unpacked_ = 0;
};

std::string read_chunks(ChunkReader& input) {
  if (input.file_size() > 0 && !input.is_gzipped()) return input.read_whole(input.file_size());
  Spool spool(most_unmeasured);
  for (std::string_view chunk = input.next(); !chunk.empty(); chunk = input.next()) {
    // A large gzip file is unpacked twice, which needs no room on disk and refuses sooner.
    if (input.file_size() > 0 && spool.size() + chunk.size() > most_unmeasured) {
      spool = Spool(0);
      return input.read_whole(input.measure());
    }
    spool.append(chunk);
  }
  return std::move(spool).take();
}

}  // namespace

void check_input_size(const std::string& name, std::size_t bytes) {
  if (bytes > max_file_bytes)
    throw InputError(name + ": it holds more than the limit of 4 GB; dump each namespace to a file of its own");
}

std::string read_file(const std::filesystem::path& path) {
  ChunkReader input(path);
  try {
    return read_chunks(input);
  } catch (const std::bad_alloc&) {
    input.measure();  // more memory would not help an input that is past the limit
    input.fail("there is not enough memory to hold it");
  }
}

JsonFile read_json_file(const std::filesystem::path& path, Warnings& warnings) {
  return {display_name(path), read_file(path), warnings};
}

}  // namespace sim::detail

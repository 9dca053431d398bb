#include "io/spool.hpp"

#include <algorithm>
#include <bit>
#include <cerrno>
#include <system_error>

#include <unistd.h>

#include "io/files.hpp"

namespace sim::detail {

void Spool::append(std::string_view bytes) {
  if (size() + bytes.size() <= most_in_memory_) {
    // Powers of two, since a string that doubles by itself may take nearly twice the bound.
    if (head_.size() + bytes.size() > head_.capacity()) head_.reserve(std::bit_ceil(head_.size() + bytes.size()));
    head_.append(bytes);
    return;
  }
  if (!file_ && tail_.empty()) file_.reset(std::tmpfile());
  if (file_ && tail_.empty()) {
    const auto written = std::max<ssize_t>(write(fileno(file_.get()), bytes.data(), bytes.size()), 0);
    on_disk_ += written;
    bytes.remove_prefix(written);
  }
  tail_.append(bytes);
}

std::string Spool::take() && {
  const std::size_t start = head_.size();
  head_.reserve(size() + parser_padding);
  head_.resize(start + on_disk_);
  for (std::size_t done = 0; done < on_disk_;) {
    const ssize_t got = pread(fileno(file_.get()), &head_[start + done], on_disk_ - done, static_cast<off_t>(done));
    if (got <= 0) throw std::system_error(errno, std::generic_category(), "reading a temporary file");
    done += got;
  }
  return std::move(head_.append(tail_));
}

}  // namespace sim::detail

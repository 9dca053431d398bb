// The formats of the public benchmark sets: a few lines of header, and a line of whole numbers for each item.

#include "sim/base/algorithm.hpp"

#include "io/instances/formats.hpp"

namespace sim::detail {
namespace {

using packing::Amount;
using packing::Problem;

/// The lines of a text that hold anything, one after another.
class NumberLines {
 public:
  NumberLines(std::string_view text, const std::string& file) : file_(file) {
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    if (text.find('\0') != std::string_view::npos) refuse("{}: it is not UTF-8 text; save it as such", file);
    std::size_t number = 0;
    for (const std::string_view line : split_lines(text.substr(text.starts_with(byte_order_mark) ? 3 : 0))) {
      ++number;
      if (const std::string_view content = trim(line.substr(0, line.find('#')), separators); !content.empty())
        lines_.push_back({number, content});
    }
    if (lines_.empty()) refuse("{}: it is empty", file);
  }

  [[nodiscard]] std::size_t left() const { return lines_.size() - next_; }

  /// The words of a line that has not been read yet.
  [[nodiscard]] std::vector<std::string_view> peek(std::size_t ahead = 0) const {
    std::vector<std::string_view> words;
    for (std::string_view rest = ahead < left() ? lines_[next_ + ahead].text : ""; !rest.empty();) {
      words.push_back(rest.substr(0, rest.find_first_of(separators)));
      rest = trim(rest.substr(words.back().size()), separators);
    }
    return words;
  }

  void skip() { ++next_; }

  std::vector<Amount> numbers(std::size_t count, std::string_view what, Amount most = packing::max_amount) {
    if (left() == 0) fail(fmt::format("the file ends here, where {} should follow", what));
    const std::vector<std::string_view> words = peek();
    skip();
    std::vector<Amount> values = map_to_vector(words, [&](std::string_view word) {
      const auto value = parse_integer(word);
      if (!value || *value < 0 || *value > most)
        fail(fmt::format("\"{}\" is not a whole number from 0 to {}; the line should hold {}", word.substr(0, 40), most,
                         what));
      return *value;
    });
    if (values.size() != count)
      fail(fmt::format("it has {}, and should have {}: {}", counted(values.size(), "number"), count, what));
    return values;
  }

  Amount number(std::string_view what, Amount most = packing::max_amount) { return numbers(1, what, most).front(); }

  /// Reads the rest of the file as `rows` items, whose lines have `width` numbers each.
  void read_items(Problem& problem, Amount rows, std::size_t width, bool counted_copies, std::string_view what) {
    const std::size_t dimensions = problem.types.front().capacity.size();
    for (Amount row = 0; row < rows; ++row) {
      if (left() == 0) fail(fmt::format("the file ends after {} of the {} items that it announces", row, rows));
      std::vector<Amount> size = numbers(width, what);
      const packing::Count count = counted_copies ? size.back() : 1;
      size.resize(dimensions);
      problem.items.push_back({fmt::format("line {}", lines_[next_ - 1].number), std::move(size), count});
    }
    if (left() == 0) return;
    skip();
    fail(fmt::format("the file goes on after the {} that it announces",
                     counted(static_cast<std::size_t>(rows), "item")));
  }

  /// Throws an error that names the line that was read last.
  [[noreturn]] void fail(std::string_view why) const {
    refuse("{}: line {}: {}", file_, lines_[next_ - 1].number, why);
  }

 private:
  static constexpr std::string_view separators = " \t\r,;";
  struct Line {
    std::size_t number;
    std::string_view text;
  };

  const std::string& file_;
  std::vector<Line> lines_;
  std::size_t next_ = 0;
};

}  // namespace

Problem read_vbp(std::string_view text, const std::string& file) {
  NumberLines lines(text, file);
  const auto dimensions = static_cast<std::size_t>(lines.number("the number of dimensions", packing::max_dimensions));
  if (dimensions == 0) lines.fail("there must be at least one dimension");
  Problem problem{.types = {{.capacity = lines.numbers(dimensions, "the bin's capacity in each dimension")}}};
  const Amount rows = lines.number("the number of items", packing::max_copies);
  lines.read_items(problem, rows, dimensions + 1, true, "an item's size in each dimension, and its number of copies");
  return problem;
}

Problem read_bpplib(std::string_view text, const std::string& file) {
  NumberLines lines(text, file);
  const Amount rows = lines.number("the number of items", packing::max_copies);
  Problem problem{.types = {{.capacity = lines.numbers(1, "the bin's capacity")}}};
  const bool copies = lines.peek().size() != 1;
  lines.read_items(problem, rows, copies ? 2 : 1, copies,
                   copies ? "an item's size and its number of copies" : "an item's size");
  return problem;
}

Problem read_vmp(std::string_view text, const std::string& file) {
  NumberLines lines(text, file);
  lines.skip();  // its name
  Problem problem{.dimensions = {"cpu", "memory"}};
  const std::vector<Amount> hosts = lines.numbers(lines.peek().size() == 2 ? 2 : 1, "the number of hosts");
  if (hosts.size() == 1) {
    const Amount cpu = lines.number("a host's CPU");
    problem.types.push_back(
        {.name = "host", .capacity = {cpu, lines.number("a host's memory")}, .available = hosts[0]});
  } else {
    problem.types.push_back(
        {.name = "small", .capacity = lines.numbers(2, "a small host's CPU and memory"), .available = hosts[0]});
    problem.types.push_back(
        {.name = "large", .capacity = lines.numbers(2, "a large host's CPU and memory"), .available = hosts[1]});
  }
  const Amount rows = lines.number("the number of VMs", packing::max_copies);
  const bool third = lines.peek().size() != 2;
  lines.read_items(problem, rows, third ? 3 : 2, false,
                   third ? "a VM's CPU, its memory and a number that is not used" : "a VM's CPU and memory");
  return problem;
}

Problem read_number_table(std::string_view text, const std::string& file) {
  const NumberLines lines(text, file);
  const auto starts_with_number = [&](std::size_t line) {
    return !lines.peek(line).empty() && parse_integer(lines.peek(line).front());
  };
  if (!starts_with_number(0) && starts_with_number(1) && starts_with_number(2) &&
      lines.peek(3).size() == lines.peek(2).size() && lines.peek(4).size() == 1)
    return read_vmp(text, file);
  if (!starts_with_number(0) && !starts_with_number(1)) {
    refuse(
        "{}: it is not a packing instance; give a .vbp, BPPLIB or .vmp file, a JSON problem, or a pod list "
        "with a node list",
        file);
  }
  const bool vector = lines.peek(1).size() > 1 ||
                      (lines.peek().front() == "1" && lines.peek(2).size() == 1 && lines.peek(3).size() == 2);
  return vector ? read_vbp(text, file) : read_bpplib(text, file);
}

}  // namespace sim::detail

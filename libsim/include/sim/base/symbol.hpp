#pragma once

#include <charconv>
#include <compare>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace sim {
namespace detail {

struct SymbolEntry {
  std::uint32_t id = 0;
  std::string_view text;
  std::optional<std::int64_t> number;
};

inline constexpr SymbolEntry empty_symbol{};

/// Parses a decimal integer with an optional sign; nullopt if the text contains anything else.
inline std::optional<std::int64_t> parse_integer(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

}  // namespace detail

/// An interned string: one word to copy or compare. It is valid while its table, or a copy of that table, lives.
/// Symbols are ordered by when they were interned; use `ByText` where the order can reach a decision or the user.
class Symbol {
 public:
  constexpr Symbol() = default;
  constexpr explicit Symbol(const detail::SymbolEntry& entry) : entry_(&entry) {}

  [[nodiscard]] constexpr std::uint32_t id() const { return entry_->id; }
  [[nodiscard]] constexpr std::string_view text() const { return entry_->text; }
  [[nodiscard]] std::string str() const { return std::string(text()); }
  [[nodiscard]] constexpr bool empty() const { return id() == 0; }
  /// The text as an integer, if it is one.
  [[nodiscard]] constexpr std::optional<std::int64_t> number() const { return entry_->number; }

  constexpr bool operator==(const Symbol&) const = default;
  constexpr std::strong_ordering operator<=>(const Symbol& other) const { return id() <=> other.id(); }

 private:
  const detail::SymbolEntry* entry_ = &detail::empty_symbol;
};

struct ByText {
  constexpr bool operator()(Symbol a, Symbol b) const { return a.text() < b.text(); }
};

/// A symbol table. A copy shares the existing entries and adds its own, so copies may grow on separate threads.
class Symbols {
 public:
  /// `known` are static entries with the ids 1, 2, 3 and so on, which code can then name as constants.
  explicit Symbols(std::span<const detail::SymbolEntry> known) : slots_(1024) {
    for (const auto& entry : known) insert(Symbol(entry));
  }
  Symbols(const Symbols& other) : blocks_(other.blocks_), slots_(other.slots_), size_(other.size_) {}
  Symbols(Symbols&&) noexcept = default;
  Symbols& operator=(Symbols other) noexcept {
    std::swap(blocks_, other.blocks_);
    std::swap(own_, other.own_);
    std::swap(slots_, other.slots_);
    std::swap(size_, other.size_);
    return *this;
  }
  ~Symbols() = default;

  Symbol intern(std::string_view text) {
    if (text.empty()) return {};
    if (const Symbol found = slots_[slot_of(text)]; !found.empty()) return found;
    if (!own_) blocks_.push_back(own_ = std::make_shared<Block>());
    Stored& stored = own_->emplace_back();
    stored.text = text;
    stored.entry = {.id = size_ + 1, .text = stored.text, .number = detail::parse_integer(text)};
    return insert(Symbol(stored.entry));
  }

  [[nodiscard]] std::optional<Symbol> find(std::string_view text) const {
    const Symbol found = slots_[slot_of(text)];
    return found.text() == text ? std::optional(found) : std::nullopt;
  }

 private:
  struct Stored {
    std::string text;
    detail::SymbolEntry entry;
  };
  using Block = std::deque<Stored>;

  [[nodiscard]] std::size_t slot_of(std::string_view text) const {
    const std::size_t mask = slots_.size() - 1;
    std::size_t slot = std::hash<std::string_view>{}(text)&mask;
    while (!slots_[slot].empty() && slots_[slot].text() != text) slot = (slot + 1) & mask;
    return slot;
  }

  Symbol insert(Symbol symbol) {
    if (++size_ > slots_.size() / 2) {
      std::vector<Symbol> old(slots_.size() * 2);
      old.swap(slots_);
      for (const Symbol kept : old) {
        if (!kept.empty()) slots_[slot_of(kept.text())] = kept;
      }
    }
    return slots_[slot_of(symbol.text())] = symbol;
  }

  std::vector<std::shared_ptr<const Block>> blocks_;
  std::shared_ptr<Block> own_;
  std::vector<Symbol> slots_;  // open addressing; the empty symbol marks a free slot
  std::uint32_t size_ = 0;
};

}  // namespace sim

template <>
struct std::hash<sim::Symbol> {
  std::size_t operator()(sim::Symbol symbol) const noexcept { return symbol.id(); }
};

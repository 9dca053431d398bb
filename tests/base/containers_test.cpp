#include <set>
#include <stdexcept>

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "sim/base/bit_set.hpp"
#include "sim/base/parallel.hpp"
#include "sim/model/names.hpp"

namespace sim::detail {
namespace {

TEST(Symbols, EqualTextsAreOneSymbolEvenAfterTheTableGrows) {
  Symbols symbols = make_symbols();
  const Symbol first = symbols.intern("first");
  for (int i = 0; i < 5000; ++i) EXPECT_EQ(symbols.intern(std::to_string(i)).number(), i);
  EXPECT_EQ(symbols.intern("first"), first);
  EXPECT_EQ(symbols.intern("cpu"), resource::cpu);
  EXPECT_EQ(symbols.find("second"), std::nullopt);
}

TEST(Symbols, ACopyKeepsEarlierSymbolsAliveAndGrowsApart) {
  auto original = std::make_unique<Symbols>(make_symbols());
  const Symbol shared = original->intern("shared");
  Symbols copy = *original;
  copy.intern("own");
  EXPECT_EQ(original->find("own"), std::nullopt);
  original.reset();
  EXPECT_EQ(copy.intern("shared"), shared);
  EXPECT_EQ(shared.text(), "shared");
}

RC_GTEST_PROP(BitSet, ActsLikeASet, (const std::set<std::uint8_t>& a, const std::set<std::uint8_t>& b)) {
  constexpr std::size_t bound = 300;
  BitSet left(bound);
  BitSet right(bound);
  for (const auto member : a) left.insert(member);
  for (const auto member : b) right.insert(member);
  std::vector<std::size_t> expected;
  std::ranges::set_difference(a, b, std::back_inserter(expected));
  std::vector<std::size_t> actual;
  (left - right).for_each([&](std::size_t member) { actual.push_back(member); });
  RC_ASSERT(actual == expected);
  RC_ASSERT(left.intersects(right) == (expected.size() < a.size()));
  RC_ASSERT((BitSet::full(bound) - left).size() == bound - a.size());
}

TEST(ParallelRuns, TheEarliestFailureComesOutWhateverTheThreadCount) {
  for (const unsigned threads : {1U, 2U, 7U}) {
    try {
      parallel_runs(100, 1, threads, [](std::size_t begin, std::size_t end) {
        if (end > 30) throw std::runtime_error(std::to_string(std::max<std::size_t>(begin, 30)));
      });
      ADD_FAILURE();
    } catch (const std::runtime_error& error) {
      EXPECT_STREQ(error.what(), "30");
    }
  }
}

}  // namespace
}  // namespace sim::detail

#include "sim/model/requirement.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "sim/model/names.hpp"

namespace sim {
namespace {

Symbol word(std::string_view text) {
  static Symbols symbols = make_symbols();
  return symbols.intern(text);
}

std::vector<Symbol> some_words() {
  const auto texts = *rc::gen::container<std::vector<std::string>>(
      *rc::gen::inRange<std::size_t>(0, 4), rc::gen::element<std::string>("1", "2", "3", "red", ""));
  return detail::map_to_vector(texts, word);
}

Requirement any_operator() {
  switch (*rc::gen::resize(100, rc::gen::inRange(0, 6))) {
    case 0: return Requirement::in(some_words());
    case 1: return Requirement::not_in(some_words());
    case 2: return Requirement::exists();
    case 3: return Requirement::does_not_exist();
    case 4: return Requirement::at_least(*rc::gen::inRange(0, 5));
    default: return Requirement::at_most(*rc::gen::inRange(0, 5));
  }
}

RC_GTEST_PROP(Requirement, AnIntersectionAllowsWhatEachPartAllows, ()) {
  const Requirement a = any_operator();
  const Requirement b = any_operator();
  const Requirement c = any_operator();
  const Requirement all = a & b & c;
  for (const char* text : {"0", "1", "2", "3", "9", "red", "blue", ""}) {
    RC_ASSERT(all.allows(word(text)) == (a.allows(word(text)) && b.allows(word(text)) && c.allows(word(text))));
    RC_ASSERT(a.overlaps(b) || !(a & b).allows(word(text)));
  }
  RC_ASSERT(all.allows_absence() == (a.allows_absence() && b.allows_absence() && c.allows_absence()));
  RC_ASSERT(((a & b) == (b & a)));
}

TEST(Requirement, NotInAcceptsANodeWithoutTheLabel) {
  const Selector selector{{word("team"), Requirement::not_in({word("batch")})}};
  EXPECT_TRUE(selector.matches({}));
  EXPECT_FALSE(selector.matches({{word("team"), word("batch")}}));
}

TEST(Requirement, AContradictionIsNotDoesNotExist) {
  const Selector selector{{word("team"), Requirement::in({word("red")})},
                          {word("team"), Requirement::in({word("blue")})}};
  EXPECT_FALSE(selector.matches({}));
}

TEST(Requirement, AComparisonRefusesALabelThatIsNoNumber) {
  EXPECT_TRUE(Requirement::at_least(5).allows(word("007")));
  EXPECT_FALSE(Requirement::at_least(5).allows(word("7b")));
  EXPECT_FALSE(Requirement::at_least(5).allows_absence());
}

}  // namespace
}  // namespace sim

#pragma once

#include <string_view>

// The files of libsim/data and libsim/page, which the build turns into source.

namespace sim::detail::embedded {

extern const std::string_view instance_types;
extern const std::string_view offerings;
extern const std::string_view type_prices;
extern const std::string_view family_shares;
extern const std::string_view volume_prices;
extern const std::string_view network_limits;
extern const std::string_view schemas;

extern const std::string_view page_style;
extern const std::string_view page_script;
extern const std::string_view chart_library;

}  // namespace sim::detail::embedded

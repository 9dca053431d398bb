# provsim_static is the program of a release for Linux: the objects of `provsim`, linked with no shared library.

# Debian has fmt, toml++ and simdjson only as shared libraries. The headers of the first two hold all of their code.
file(CONFIGURE OUTPUT fmt_and_toml.cpp CONTENT [[
#include <fmt/format-inl.h>
#define TOML_IMPLEMENTATION
#include <toml++/toml.h>

// What fmt's headers declare as extern, and leave to its library.
namespace fmt::detail {
template dragonbox::decimal_fp<float> dragonbox::to_decimal(float) noexcept;
template dragonbox::decimal_fp<double> dragonbox::to_decimal(double) noexcept;
template thousands_sep_result<char> thousands_sep_impl(locale_ref);
template char decimal_point_impl(locale_ref);
template void buffer<char>::append(const char*, const char*);
template void vformat_to(buffer<char>&, string_view, basic_format_args<format_context>, locale_ref);
}
]])
add_library(provsim_static_parts OBJECT EXCLUDE_FROM_ALL
  "${CMAKE_CURRENT_BINARY_DIR}/fmt_and_toml.cpp" "${PROVSIM_SIMDJSON_SOURCE}/singleheader/simdjson.cpp")
target_compile_options(provsim_static_parts PRIVATE -w)
target_link_libraries(provsim_static_parts PRIVATE fmt::fmt simdjson::simdjson tomlplusplus::tomlplusplus)

add_executable(provsim_static EXCLUDE_FROM_ALL
  $<TARGET_OBJECTS:provsim_hot> $<TARGET_OBJECTS:provsim_static_parts> driver/main.cpp)
set_target_properties(provsim_static PROPERTIES
  OUTPUT_NAME provsim RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/static")
target_include_directories(provsim_static PRIVATE include)

# The project's libraries are named as files, since as targets they would bring their shared dependencies.
add_dependencies(provsim_static provsim_driver provsim_library)
pkg_check_modules(archives REQUIRED yaml-0.1 re2 clp coinutils zlib absl_strings absl_time)
target_link_libraries(provsim_static PRIVATE $<TARGET_FILE:provsim_driver> $<TARGET_FILE:provsim_library>
  -Wl,--start-group ${archives_STATIC_LIBRARIES} boost_program_options gfortran -Wl,--end-group)
# jemalloc refuses to start on a kernel whose pages are larger than it was built for, and those of arm64 kernels vary.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  target_link_libraries(provsim_static PRIVATE quadmath jemalloc)
endif()
# LAPACK's Fortran runtime refers to these weakly, which takes nothing from libc.a. It would call address 0 at exit.
foreach(name cond_broadcast cond_destroy cond_init cond_wait create getspecific join key_create key_delete mutex_destroy
             mutex_init mutex_lock mutex_trylock mutex_unlock self setspecific)
  target_link_options(provsim_static PRIVATE "LINKER:--undefined=pthread_${name}")
endforeach()
# The licence notices are made from the map.
target_link_options(provsim_static PRIVATE -static-pie "LINKER:-Map=${PROJECT_BINARY_DIR}/static/provsim.map")

install(TARGETS provsim_static COMPONENT static EXCLUDE_FROM_ALL)
install(PROGRAMS driver/kubectl-provsim TYPE BIN COMPONENT static EXCLUDE_FROM_ALL)

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

find_package(fmt 9 REQUIRED)
find_package(simdjson REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS program_options)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(ZLIB REQUIRED)
find_package(Threads REQUIRED)
find_package(absl REQUIRED)
find_package(tomlplusplus 3.3 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(yaml REQUIRED IMPORTED_TARGET yaml-0.1)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(clp REQUIRED IMPORTED_TARGET clp coinutils)

# The model and the controllers: headers only, with no parser.
add_library(provsim_core INTERFACE)
add_library(provsim::core ALIAS provsim_core)
set_target_properties(provsim_core PROPERTIES EXPORT_NAME core)
target_include_directories(provsim_core INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(provsim_core INTERFACE cxx_std_20)
target_link_libraries(provsim_core INTERFACE fmt::fmt Threads::Threads)

foreach(file instance-types.jsonl offerings.json type-prices.csv family-shares.csv volume-prices.csv network-limits.csv
             schemas.yaml)
  cmake_path(GET file STEM stem)
  string(MAKE_C_IDENTIFIER "${stem}" variable)
  file(READ "data/${file}" ${variable})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "data/${file}")
endforeach()

# A page is one file, so its script is the modules of page/ without their imports, and with main.js last.
file(GLOB page_scripts CONFIGURE_DEPENDS page/*.js)
list(FILTER page_scripts EXCLUDE REGEX "/main.js$")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/page.css page/main.js ${page_scripts})
file(READ page/page.css page_style)
foreach(file IN LISTS page_scripts ITEMS page/main.js)
  file(READ "${file}" text)
  string(REGEX REPLACE "import {[^}]*} from [^\n]*\n" "" text "${text}")
  string(APPEND page_script "${text}")
endforeach()
find_file(PROVSIM_DYGRAPHS dygraph.min.js PATHS /usr/share/javascript/dygraphs "${PROJECT_SOURCE_DIR}/node_modules/dygraphs/dist"
          DOC "The chart library, from Debian's libjs-dygraphs or from `npm install`" REQUIRED)
file(READ "${PROVSIM_DYGRAPHS}" chart_library)
string(REGEX REPLACE "//# sourceMappingURL=[^\n]*" "" chart_library "${chart_library}")
configure_file(src/io/embedded.cpp.in embedded_data.cpp @ONLY)
set_source_files_properties("${CMAKE_CURRENT_BINARY_DIR}/embedded_data.cpp"
                            PROPERTIES COMPILE_OPTIONS -Wno-overlength-strings)

# Each file NAME.cpp of src/packing/packers has a function add_NAME, which the built-in registry calls.
file(GLOB packer_files CONFIGURE_DEPENDS src/packing/packers/*.cpp)
foreach(file IN LISTS packer_files)
  cmake_path(GET file STEM stem)
  string(APPEND packer_declarations "void add_${stem}(packing::Registry& registry);\n")
  string(APPEND packer_calls "    detail::solver::add_${stem}(all);\n")
endforeach()
configure_file(src/packing/built_in.cpp.in built_in_packers.cpp @ONLY)

# A run spends its time in the engine, the packers, the readers of dumps, the checker and the filters of an
# explanation. The rest is compiled at -O1, which saves a quarter of the time.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" src/*.cpp)
set(hot "^src/(control/|engine/|packing/|analysis/check/|analysis/filters/|io/kinds/|io/catalog/|io/[^/]*$)")
set(hot_sources ${sources})
set(cold_sources ${sources})
list(FILTER hot_sources INCLUDE REGEX "${hot}")
list(FILTER cold_sources EXCLUDE REGEX "${hot}")
add_library(provsim_hot OBJECT ${hot_sources})
add_library(provsim_cold OBJECT ${cold_sources})
target_compile_options(provsim_cold PRIVATE $<$<CONFIG:Release>:-O1>)

set(dependencies simdjson::simdjson ZLIB::ZLIB PkgConfig::yaml PkgConfig::clp PkgConfig::re2 absl::strings absl::time
                 tomlplusplus::tomlplusplus)
foreach(part provsim_hot provsim_cold)
  set_target_properties(${part} PROPERTIES UNITY_BUILD ${PROVSIM_UNITY} UNITY_BUILD_MODE GROUP)
  target_include_directories(${part} PRIVATE src)
  target_link_libraries(${part} PRIVATE provsim::core ${dependencies} Eigen3::Eigen nlohmann_json::nlohmann_json
                                        Boost::headers)
endforeach()

# Instantiating templates is most of the build, so each layer is one unit in each of those. The controllers share the
# engine's unit, so the header-only core is optimised once.
foreach(source IN LISTS sources)
  string(REGEX REPLACE "^src/(.*)/[^/]*$" "\\1" folder "${source}")
  if(NOT PROVSIM_UNITY_FOLDERS)
    string(REGEX REPLACE "/.*" "" folder "${folder}")
    string(REPLACE "control" "engine" folder "${folder}")
  endif()
  string(MAKE_C_IDENTIFIER "${folder}" group)
  set_source_files_properties("${source}" PROPERTIES UNITY_GROUP "${group}")
endforeach()
if(PROVSIM_UNITY_FOLDERS)
  target_precompile_headers(provsim_hot PRIVATE precompiled.hpp)
  target_precompile_headers(provsim_cold REUSE_FROM provsim_hot)
endif()

add_library(provsim_library STATIC $<TARGET_OBJECTS:provsim_hot> $<TARGET_OBJECTS:provsim_cold>
  "${CMAKE_CURRENT_BINARY_DIR}/embedded_data.cpp" "${CMAKE_CURRENT_BINARY_DIR}/built_in_packers.cpp")
add_library(provsim::provsim ALIAS provsim_library)
set_target_properties(provsim_library PROPERTIES EXPORT_NAME provsim OUTPUT_NAME provsim)
target_include_directories(provsim_library PRIVATE src)
target_link_libraries(provsim_library PUBLIC provsim::core PRIVATE ${dependencies})

# The commands, for the program and for anyone who builds it with plugins of their own.
file(GLOB driver_sources CONFIGURE_DEPENDS driver/*.cpp)
list(FILTER driver_sources EXCLUDE REGEX "/main.cpp$")
add_library(provsim_driver STATIC ${driver_sources})
add_library(provsim::driver ALIAS provsim_driver)
set_target_properties(provsim_driver PROPERTIES EXPORT_NAME driver UNITY_BUILD ${PROVSIM_UNITY} UNITY_BUILD_BATCH_SIZE 0)
target_include_directories(provsim_driver PRIVATE src)
target_compile_definitions(provsim_driver PRIVATE PROVSIM_VERSION="${PROJECT_VERSION}")
target_compile_options(provsim_driver PRIVATE $<$<CONFIG:Release>:-O1>)
target_link_libraries(provsim_driver PUBLIC provsim::provsim PRIVATE Boost::program_options)

# Of the copies of an inline function, the linker keeps the first. The hot sources' are the best optimised.
add_executable(provsim $<TARGET_OBJECTS:provsim_hot> driver/main.cpp)
target_link_libraries(provsim PRIVATE provsim::driver)
# A run makes and frees millions of small objects. The sanitizers need their own allocator, and a library must leave
# the choice to its user, so only the optimised program gets this one. On macOS, linking it does not replace malloc.
if(LINUX)
  pkg_check_modules(jemalloc REQUIRED IMPORTED_TARGET jemalloc)
  target_link_libraries(provsim PRIVATE $<$<CONFIG:Release>:PkgConfig::jemalloc>)
endif()

# A bundle has the program in bin/ and its libraries in lib/provsim/. It is what `pip install .` installs, and what a
# release for macOS holds.
if(APPLE)
  set_target_properties(provsim PROPERTIES INSTALL_RPATH "@loader_path/../lib/provsim;@loader_path/../lib")
else()
  set_target_properties(provsim PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/provsim;$ORIGIN/../lib")
  target_link_options(provsim PRIVATE LINKER:--disable-new-dtags)  # unlike RUNPATH, RPATH also serves their libraries
endif()
install(TARGETS provsim COMPONENT bundle EXCLUDE_FROM_ALL)
install(PROGRAMS driver/kubectl-provsim TYPE BIN COMPONENT bundle EXCLUDE_FROM_ALL)
install(CODE [[set(program "$<TARGET_FILE:provsim>")]] SCRIPT "${PROJECT_SOURCE_DIR}/cmake/bundle_libraries.cmake"
        COMPONENT bundle EXCLUDE_FROM_ALL)

if(PROVSIM_SIMDJSON_SOURCE)
  include("${PROJECT_SOURCE_DIR}/cmake/static_program.cmake")
endif()

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/provsim")
install(TARGETS provsim)
install(PROGRAMS driver/kubectl-provsim TYPE BIN)
install(TARGETS provsim_core provsim_library provsim_driver EXPORT provsimTargets)
install(DIRECTORY include/sim TYPE INCLUDE)
install(EXPORT provsimTargets NAMESPACE provsim:: DESTINATION "${package_dir}")
write_basic_package_version_file(provsimConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES "${PROJECT_SOURCE_DIR}/cmake/provsimConfig.cmake" "${CMAKE_CURRENT_BINARY_DIR}/provsimConfigVersion.cmake"
        DESTINATION "${package_dir}")

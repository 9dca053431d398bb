find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)
include(GoogleTest)

file(GLOB sources CONFIGURE_DEPENDS */*_test.cpp support/*.cpp)
add_executable(provsim_tests ${sources})
target_include_directories(provsim_tests PRIVATE .)
target_compile_definitions(provsim_tests PRIVATE
  PROVSIM_SOURCE_DIR="${PROJECT_SOURCE_DIR}" PROVSIM_DRIVER="$<TARGET_FILE:provsim>")
# The library under test is optimised. Optimising the tests too would only slow the build.
target_compile_options(provsim_tests PRIVATE -O0)
target_link_libraries(provsim_tests PRIVATE
  provsim::driver GTest::gmock GTest::gtest_main rapidcheck nlohmann_json::nlohmann_json ZLIB::ZLIB)
list(LENGTH sources count)
math(EXPR batch "(${count} + 3) / 4")
if(PROVSIM_UNITY_FOLDERS)
  set(batch 6)
  target_precompile_headers(provsim_tests PRIVATE support/run.hpp)
endif()
set_target_properties(provsim_tests PROPERTIES UNITY_BUILD ${PROVSIM_UNITY} UNITY_BUILD_BATCH_SIZE ${batch})
add_dependencies(provsim_tests provsim)

if(PROVSIM_SANITIZE)
  # Under the sanitizers, starting a process and reading the catalog take longer than most tests.
  foreach(shard RANGE 15)
    add_test(NAME Shard.${shard} COMMAND provsim_tests --gtest_brief=1)
    set_tests_properties(Shard.${shard} PROPERTIES
      ENVIRONMENT "RC_PARAMS=seed=1;GTEST_TOTAL_SHARDS=16;GTEST_SHARD_INDEX=${shard}")
  endforeach()
else()
  gtest_discover_tests(provsim_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1")

  set(prefix "${CMAKE_CURRENT_BINARY_DIR}/installed")
  add_test(NAME Package.Installs COMMAND "${CMAKE_COMMAND}" --install "${PROJECT_BINARY_DIR}" --prefix "${prefix}")
  add_test(NAME Package.IsFoundByAnotherProject COMMAND "${CMAKE_CTEST_COMMAND}"
    --build-and-test "${CMAKE_CURRENT_SOURCE_DIR}/package" "${CMAKE_CURRENT_BINARY_DIR}/package"
    --build-generator "${CMAKE_GENERATOR}" --build-options "-DCMAKE_PREFIX_PATH=${prefix}"
    --test-command consumer "${PROJECT_SOURCE_DIR}/scenarios/web-scale-out/cluster.yaml")
  add_test(NAME Package.TakesPlugins COMMAND "${CMAKE_CTEST_COMMAND}"
    --build-and-test "${PROJECT_SOURCE_DIR}/examples/plugin" "${CMAKE_CURRENT_BINARY_DIR}/plugin"
    --build-generator "${CMAKE_GENERATOR}" --build-options "-DCMAKE_PREFIX_PATH=${prefix}"
    --test-command plugin_test --gtest_brief=1)
  set_tests_properties(Package.TakesPlugins PROPERTIES FIXTURES_REQUIRED installed)
  set_tests_properties(Package.Installs PROPERTIES FIXTURES_SETUP installed)
  set_tests_properties(Package.IsFoundByAnotherProject PROPERTIES
    FIXTURES_REQUIRED installed PASS_REGULAR_EXPRESSION "[1-9] new nodes")
endif()

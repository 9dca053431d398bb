include(CMakeFindDependencyMacro)
find_dependency(fmt 9)
find_dependency(Threads)
find_dependency(simdjson)
find_dependency(ZLIB)
find_dependency(absl)
find_dependency(tomlplusplus 3.3)
find_package(Boost 1.74 CONFIG QUIET COMPONENTS program_options)  # only provsim::driver needs it
find_dependency(PkgConfig)
pkg_check_modules(yaml REQUIRED QUIET IMPORTED_TARGET yaml-0.1)
pkg_check_modules(re2 REQUIRED QUIET IMPORTED_TARGET re2)
pkg_check_modules(clp REQUIRED QUIET IMPORTED_TARGET clp coinutils)

include("${CMAKE_CURRENT_LIST_DIR}/provsimTargets.cmake")

# Installs the shared libraries of `program`, except those that may be expected of any system.
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES "${program}" RESOLVED_DEPENDENCIES_VAR libraries
     PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|z|gcc_s|stdc[+][+])[.]so" "^/usr/lib/" "^/System/")
foreach(library IN LISTS libraries)
  # A wheel cannot hold links.
  cmake_path(GET library FILENAME name)
  file(REAL_PATH "${library}" target)
  file(INSTALL "${target}" DESTINATION "${CMAKE_INSTALL_PREFIX}/lib/provsim" RENAME "${name}")
endforeach()

# The helper that reads archives. The main program does not link libarchive.

find_package(LibArchive 3.4)
if(NOT LibArchive_FOUND)
  message(FATAL_ERROR "The library libarchive is missing. On Debian and Ubuntu, install libarchive-dev.")
endif()

warpfind_sources(unpack_sources .)
add_executable(warpfind-unpack ${unpack_sources})
target_link_libraries(warpfind-unpack PRIVATE warpfind_core LibArchive::LibArchive)
set_target_properties(warpfind-unpack PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${WARPFIND_COMPANION_DIR})
if(WARPFIND_SANITIZE)
  target_compile_definitions(warpfind-unpack PRIVATE UNPACK_SANITIZED)
endif()
if(TARGET warpfind)
  add_dependencies(warpfind warpfind-unpack)
endif()

install(TARGETS warpfind-unpack RUNTIME DESTINATION lib/warpfind)

# The helper that extracts the text of documents. Nothing else links these libraries.

find_package(PkgConfig)
if(PKG_CONFIG_FOUND)
  pkg_check_modules(extraction IMPORTED_TARGET GLOBAL libarchive libxml-2.0 gmime-3.0 uchardet libseccomp)
endif()
if(NOT extraction_FOUND)
  message(FATAL_ERROR "A library for reading documents is missing. On Debian and Ubuntu, install pkgconf, "
                      "libarchive-dev, libxml2-dev, libgmime-3.0-dev, libuchardet-dev and libseccomp-dev.")
endif()

# Apart from main(), so that the fuzzer can link it.
warpfind_sources(extract_sources .)
list(FILTER extract_sources EXCLUDE REGEX "/main\\.c$")
add_library(warpfind_extraction STATIC ${extract_sources})
target_link_libraries(warpfind_extraction PUBLIC warpfind_core PkgConfig::extraction)

add_executable(warpfind-extract main.c ../../archive/unpack/channel.c ../../archive/unpack/confine.c)
target_link_libraries(warpfind-extract PRIVATE warpfind_extraction)
set_target_properties(warpfind-extract PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${WARPFIND_COMPANION_DIR})
if(WARPFIND_SANITIZE)
  target_compile_definitions(warpfind-extract PRIVATE UNPACK_SANITIZED)
endif()
add_dependencies(warpfind warpfind-extract)

install(TARGETS warpfind-extract RUNTIME DESTINATION lib/warpfind)

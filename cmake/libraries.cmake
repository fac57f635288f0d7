# The libraries of the main program. Each shared one costs every query about 0.1 ms to load, so static ones come first.

option(WARPFIND_STATIC_LIBRARIES "Link small libraries statically where their archives are installed" ON)

function(warpfind_library target name header package)
  set(names ${name})
  if(WARPFIND_STATIC_LIBRARIES)
    list(PREPEND names lib${name}.a)
  endif()
  find_library(${name}_LIBRARY NAMES ${names})
  find_path(${name}_INCLUDE_DIR ${header})
  if(NOT ${name}_LIBRARY OR NOT ${name}_INCLUDE_DIR)
    message(FATAL_ERROR "The library ${name} is missing. On Debian and Ubuntu, install ${package}.")
  endif()
  target_link_libraries(${target} INTERFACE ${${name}_LIBRARY})
  target_include_directories(${target} SYSTEM INTERFACE ${${name}_INCLUDE_DIR})
endfunction()

find_package(Threads REQUIRED)

add_library(warpfind_libraries INTERFACE)
warpfind_library(warpfind_libraries pcre2-8 pcre2.h libpcre2-dev)
warpfind_library(warpfind_libraries utf8proc utf8proc.h libutf8proc-dev)
warpfind_library(warpfind_libraries xxhash xxhash.h libxxhash-dev)
warpfind_library(warpfind_libraries zstd zstd.h libzstd-dev)
warpfind_library(warpfind_libraries inih ini.h libinih-dev)
warpfind_library(warpfind_libraries csv csv.h libcsv-dev)
target_link_libraries(warpfind_libraries INTERFACE Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(warpfind_libraries INTERFACE PCRE2_CODE_UNIT_WIDTH=8)

add_library(warpfind_curses INTERFACE)
warpfind_library(warpfind_curses ncursesw curses.h libncurses-dev)
warpfind_library(warpfind_curses tinfo term.h libncurses-dev)
target_compile_definitions(warpfind_curses INTERFACE NCURSES_WIDECHAR=1)

# What `cmake --install` and the .deb hold, besides the module and the helper. Every path is relative to the prefix, and
# the program finds its parts from its own place, so the prefix can be moved.

install(TARGETS warpfind RUNTIME DESTINATION bin)
install(FILES ${WARPFIND_BIN_DIR}/wf DESTINATION bin)

function(install_link target name folder)
  file(CREATE_LINK ${target} ${CMAKE_CURRENT_BINARY_DIR}/${name} SYMBOLIC)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${name} DESTINATION ${folder})
endfunction()

foreach(section 1 5 7)
  file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/man/*.${section})
  list(FILTER pages EXCLUDE REGEX "warpfind-mpi")
  install(FILES ${pages} DESTINATION share/man/man${section})
endforeach()
install_link(warpfind.1 wf.1 share/man/man1)

if(TARGET warpfind-mpi)
  install(TARGETS warpfind-mpi RUNTIME DESTINATION bin COMPONENT mpi)
  install(FILES ../man/warpfind-mpi.1 DESTINATION share/man/man1 COMPONENT mpi)
  install(FILES ../LICENSE DESTINATION share/doc/warpfind-mpi RENAME copyright COMPONENT mpi)
endif()

install(FILES completions/warpfind.bash DESTINATION share/bash-completion/completions RENAME warpfind)
install_link(warpfind wf share/bash-completion/completions)
install(FILES completions/_warpfind DESTINATION share/zsh/site-functions)
install(FILES completions/warpfind.fish completions/wf.fish DESTINATION share/fish/vendor_completions.d)
install(DIRECTORY shell DESTINATION share/warpfind)
# `warpfind setup` names these files, from a build tree too.
file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/share/warpfind)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/shell ${CMAKE_BINARY_DIR}/share/warpfind/shell SYMBOLIC)
install(FILES ../README.md ../index-format/FORMAT.md DESTINATION share/doc/warpfind)
install(FILES ../index-format/text/FORMAT.md DESTINATION share/doc/warpfind RENAME TEXT-FORMAT.md)
install(DIRECTORY ../docs DESTINATION share/doc/warpfind)
install(FILES ../LICENSE DESTINATION share/doc/warpfind RENAME copyright)

# systemd reads share/ under /usr, /usr/local and ~/.local alike, but looks for programs only in the first two.
# So the units get the program's path, in which a percent sign is doubled.
file(GLOB units CONFIGURE_DEPENDS systemd/* system/*)
install(CODE "set(units \"${units}\")\nset(staging \"${CMAKE_CURRENT_BINARY_DIR}/units\")")
install(CODE [[
  foreach(unit ${units})
    get_filename_component(name "${unit}" NAME)
    file(READ "${unit}" text)
    string(REPLACE "%" "%%" program "${CMAKE_INSTALL_PREFIX}/bin/warpfind")
    string(REPLACE "ExecStart=warpfind" "ExecStart=\"${program}\"" text "${text}")
    file(WRITE "${staging}/${name}" "${text}")
    set(folder share/systemd/user)
    if(unit MATCHES "/system/[^/]*$")
      set(folder lib/systemd/system)
    endif()
    file(INSTALL "${staging}/${name}" DESTINATION "${CMAKE_INSTALL_PREFIX}/${folder}")
  endforeach()
]])
install(FILES sysusers.conf DESTINATION lib/sysusers.d RENAME warpfind.conf)
install(FILES tmpfiles.conf DESTINATION lib/tmpfiles.d RENAME warpfind.conf)

# `cpack --config build/CPackConfig.cmake` makes the .deb, and another for warpfind-mpi. dpkg-shlibdeps works out what
# they depend on.
set(CPACK_GENERATOR DEB)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_UNSPECIFIED_PACKAGE_NAME warpfind)
set(CPACK_DEBIAN_MPI_PACKAGE_DEPENDS "warpfind (= ${PROJECT_VERSION})")
set(CPACK_DEBIAN_MPI_PACKAGE_SUGGESTS "openmpi-bin | mpich")
set(CPACK_DEBIAN_MPI_DESCRIPTION "warpfind-mpi shares warpfind's crawl of a parallel or network file system among\nthe ranks of an MPI job.")
set(CPACK_PACKAGE_DIRECTORY ${CMAKE_BINARY_DIR})
set(CPACK_PACKAGE_CONTACT "The warpfind authors")
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_SOURCE_DIR}/debian-layout.cmake)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION utils)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# The browser needs terminal descriptions, also where ncurses is linked statically. pdftotext reads PDFs.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "ncurses-base, poppler-utils")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cron | systemd, xdg-utils, libcuda1")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "warpfind snapshots drives into a flat index, and searches it by name, pattern, size,
time or content, from a terminal browser or the command line. It uses an NVIDIA
GPU where there is one, and needs only its driver for that.")
include(CPack)

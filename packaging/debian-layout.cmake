# Run by CPack on the staged files: where Debian differs from a plain prefix.

file(GLOB_RECURSE completion "${CPACK_TEMPORARY_DIRECTORY}/*/_warpfind")
string(REGEX REPLACE "/zsh/site-functions/_warpfind$" "" share "${completion}")
file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)

file(GLOB pages ${CPACK_TEMPORARY_DIRECTORY}/*/usr/share/man/*/*)
foreach(page ${pages})
  if(IS_SYMLINK ${page})
    file(READ_SYMLINK ${page} target)
    file(CREATE_LINK ${target}.gz ${page}.gz SYMBOLIC)
    file(REMOVE ${page})
  else()
    execute_process(COMMAND gzip -9n ${page} COMMAND_ERROR_IS_FATAL ANY)
  endif()
endforeach()

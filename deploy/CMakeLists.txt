# What `cmake --install` puts where, and the .deb that holds the same. See docs/installing.md.
include(GNUInstallDirs)

set(services slipway-gateway slipway-workflow-engine slipway-launcher slipway-error-projector)
# The programs find each other in their own folder.
install(TARGETS slipway slipway-storm-agent ${services})

# Installs, as `file` in `folder`, what `slipway ARGN` prints.
function(install_printed file folder)
  set(printed ${CMAKE_CURRENT_BINARY_DIR}/${file})
  set(steps COMMAND slipway ${ARGN} > ${printed})
  if(file MATCHES "\\.gz$")
    set(steps COMMAND slipway ${ARGN} > ${printed}.roff COMMAND gzip -9nc ${printed}.roff > ${printed})
  endif()
  add_custom_command(OUTPUT ${printed} ${steps} DEPENDS slipway VERBATIM)
  add_custom_target(print-${file} ALL DEPENDS ${printed})
  install(FILES ${printed} DESTINATION ${folder})
endfunction()

foreach(program IN ITEMS slipway ${services})
  install_printed(${program}.1.gz ${CMAKE_INSTALL_MANDIR}/man1 manual-page ${program})
endforeach()

# Debian's zsh looks in one folder under /usr, and in another under /usr/local.
install(CODE [[
  set(zsh_folder site-functions)
  if(CMAKE_INSTALL_PREFIX MATCHES "/usr$" AND EXISTS /etc/debian_version)
    set(zsh_folder vendor-completions)
  endif()
]])
install_printed(slipway ${CMAKE_INSTALL_DATADIR}/bash-completion/completions completion bash)
install_printed(_slipway "${CMAKE_INSTALL_DATADIR}/zsh/\${zsh_folder}" completion zsh)
install_printed(slipway.fish ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d completion fish)

list(TRANSFORM services REPLACE ".+" "systemd/\\0.service" OUTPUT_VARIABLE units)
install(FILES ${units} DESTINATION lib/systemd/system)
install(FILES systemd/slipway.sysusers DESTINATION lib/sysusers.d RENAME slipway.conf)

# As in the source tree, so that the pages' links to each other hold.
install(FILES ../README.md ../CHANGELOG.md TYPE DOC)
install(DIRECTORY ../docs TYPE DOC)
install(DIRECTORY monitoring proxy DESTINATION ${CMAKE_INSTALL_DOCDIR}/deploy)

# dpkg-shlibdeps finds the libraries, with their versions. The rest is the list's group "run".
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS packages)
file(STRINGS packages programs_needed REGEX "^run ")
list(TRANSFORM programs_needed REPLACE "^run +" "")
list(FILTER programs_needed EXCLUDE REGEX "^lib")
list(JOIN programs_needed ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_MAINTAINER "Slipway <slipway@localhost>"
  CACHE STRING "Whom the .deb names as its maintainer")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "launches coding agents on tasks in kanban workflows")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "Slipway runs coding agents on tasks, each in its own git checkout. It has a
command line, a web app, and REST and MCP interfaces.

Installing it starts nothing: run \"slipway up\" as yourself.")
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)

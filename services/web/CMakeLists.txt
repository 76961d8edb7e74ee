# slipway_web is the table of the app's files, which the gateway links. Without the app, it is empty.
option(SLIPWAY_WEB "Build the web app, if Node.js and npm are installed" ON)
find_program(NODE node)
find_program(NPM npm)

if(NOT (SLIPWAY_WEB AND NODE AND NPM))
  message(STATUS "Building without the web app, which needs SLIPWAY_WEB, Node.js 18 or later, and npm")
  file(CONFIGURE OUTPUT no_files.c CONTENT
    "#include \"services/gateway/app/files.h\"\nconst app_file_t APP_FILES[] = {{0}};\n")
  add_library(slipway_web STATIC ${CMAKE_CURRENT_BINARY_DIR}/no_files.c)
  return()
endif()

set(installed ${CMAKE_CURRENT_SOURCE_DIR}/node_modules/.installed-lock.json)
add_custom_command(
  OUTPUT ${installed}
  COMMAND ${PROJECT_SOURCE_DIR}/deploy/install-npm-packages ${CMAKE_CURRENT_SOURCE_DIR}
  DEPENDS package-lock.json
  COMMENT "Installing the web app's npm packages"
  VERBATIM)

# An unchanged document keeps its time, so most changes to the C do not build the app again.
add_custom_command(
  OUTPUT openapi.json
  COMMAND slipway-describe > openapi.new
  COMMAND ${CMAKE_COMMAND} -E copy_if_different openapi.new openapi.json
  DEPENDS slipway-describe
  VERBATIM)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/* tools/*)
add_custom_command(
  OUTPUT files.c
  COMMAND ${NODE} ${CMAKE_CURRENT_SOURCE_DIR}/tools/main.js openapi.json files.c
  DEPENDS ${sources} ${installed} tsconfig.json ${CMAKE_CURRENT_BINARY_DIR}/openapi.json
  COMMENT "Building the web app"
  VERBATIM)
add_library(slipway_web STATIC ${CMAKE_CURRENT_BINARY_DIR}/files.c)

slipway_library(slipway_gateway
  SUBFOLDERS app calls diagnostics events mcp monitoring reads rest
  LINKS slipway_api slipway_bus slipway_db slipway_failure slipway_http)

find_program(AWK awk REQUIRED)
set(public_schemas ${PROJECT_SOURCE_DIR}/proto/incidents.proto ${PROJECT_SOURCE_DIR}/proto/webhooks.proto
  ${PROJECT_SOURCE_DIR}/proto/api.proto ${PROJECT_SOURCE_DIR}/proto/domain.proto)
list(APPEND public_schemas ${PROJECT_SOURCE_DIR}/proto/monitoring.proto)
list(APPEND public_schemas ${PROJECT_SOURCE_DIR}/proto/cluster.proto)
add_custom_command(
  OUTPUT comments.c
  COMMAND ${AWK} -f ${CMAKE_CURRENT_SOURCE_DIR}/rest/comments.awk ${public_schemas} > comments.c
  DEPENDS rest/comments.awk ${public_schemas}
  VERBATIM)
target_sources(slipway_gateway PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/comments.c)

add_executable(slipway-gateway main.c)
target_link_libraries(slipway-gateway PRIVATE slipway_gateway slipway_web)

# A tool of the build, so it stays out of bin/.
add_executable(slipway-describe describe/main.c)
target_link_libraries(slipway-describe PRIVATE slipway_gateway)
set_target_properties(slipway-describe PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

slipway_library(slipway_projector SUBFOLDERS webhooks
  LINKS slipway_api slipway_http_client slipway_failure slipway_db slipway_bus slipway_http)
add_executable(slipway-error-projector main.c)
target_link_libraries(slipway-error-projector PRIVATE slipway_projector)

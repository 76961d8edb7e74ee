slipway_library(slipway_projector LINKS slipway_failure slipway_db slipway_bus slipway_http)
add_executable(slipway-error-projector main.c)
target_link_libraries(slipway-error-projector PRIVATE slipway_projector)

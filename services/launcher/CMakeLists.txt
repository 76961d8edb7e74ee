# No libpq here: agents run beside the launcher, so it holds no way into the database.
slipway_library(slipway_launcher
  SUBFOLDERS acp execution git guardian terminal
  LINKS slipway_api slipway_bus slipway_failure slipway_http PkgConfig::jansson)

add_executable(slipway-launcher main.c)
target_link_libraries(slipway-launcher PRIVATE slipway_launcher)

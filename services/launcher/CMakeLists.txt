# No libpq here: agents run beside the launcher, so it holds no way into the database.
slipway_library(slipway_launcher
  SUBFOLDERS acp execution git guardian
  LINKS slipway_api slipway_failure slipway_service PkgConfig::jansson)

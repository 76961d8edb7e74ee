slipway_library(slipway_http_client LINKS slipway_service PkgConfig::curl)

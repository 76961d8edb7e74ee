slipway_library(slipway_github LINKS slipway_api slipway_http_client PkgConfig::curl PkgConfig::jansson)

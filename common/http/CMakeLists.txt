slipway_library(slipway_http LINKS slipway_service slipway_json PkgConfig::microhttpd)

slipway_library(slipway_service LINKS slipway_base PkgConfig::event PkgConfig::czmq)

slipway_library(slipway_failure LINKS slipway_base PkgConfig::pcre2)

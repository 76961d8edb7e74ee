slipway_library(slipway_failure LINKS slipway_agents slipway_base PkgConfig::pcre2)

# The pure core: it links neither libpq nor ZeroMQ.
slipway_library(slipway_rules LINKS slipway_api slipway_failure)

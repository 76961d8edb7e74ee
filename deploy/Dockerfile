# One image for all four services and the CLI. Build it from the project's root:
#   docker build --file deploy/Dockerfile --tag slipway .
ARG BASE=debian:12-slim

FROM ${BASE} AS build
WORKDIR /source
COPY deploy/packages deploy/install-packages deploy/
RUN deploy/install-packages build
COPY . .
RUN cmake --preset release -DSLIPWAY_TESTS=OFF && cmake --build --preset release

FROM ${BASE}
COPY deploy/packages deploy/install-packages /usr/local/share/slipway/
RUN /usr/local/share/slipway/install-packages run && rm -rf /var/lib/apt/lists/*

# Agents run as the launcher's user, so it is not the other services' user, and of the bus's three
# doors it can open only its own. A new volume takes these owners and modes from the image.
RUN useradd --uid 10001 --user-group --create-home slipway \
 && useradd --uid 10002 --user-group --create-home launcher \
 && install -d -m 755 /run/slipway \
 && install -d -m 700 -o slipway -g slipway /run/slipway/commands /run/slipway/projections \
 && install -d -m 2750 -o slipway -g launcher /run/slipway/launchers

COPY --from=build /source/build/bin/ /usr/local/bin/
USER slipway
WORKDIR /home/slipway
EXPOSE 7400
CMD ["slipway", "up", "--listen", "0.0.0.0:7400"]

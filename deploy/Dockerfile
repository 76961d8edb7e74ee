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

# Agents run as the launcher's user, so it is not the other services' user. A new volume for its
# home takes the owner from the image.
RUN useradd --uid 10001 --user-group --create-home slipway \
 && useradd --uid 10002 --user-group --create-home launcher

COPY --from=build /source/build/bin/slipway* /source/deploy/launcher-in-free-folder /usr/local/bin/
# By number, so that Kubernetes can tell that it is not root.
USER 10001:10001
WORKDIR /home/slipway
EXPOSE 7400
CMD ["slipway", "up", "--listen", "0.0.0.0:7400"]

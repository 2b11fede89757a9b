# From the repository's root: docker build -f deploy/Dockerfile -t REGISTRY/daybreak:TAG .

FROM --platform=$BUILDPLATFORM golang:1.26.7-trixie AS build
WORKDIR /src
COPY . .
ARG TARGETARCH
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    go run ./deploy/release linux/$TARGETARCH && \
    mkdir -p dist/unpacked dist/empty && \
    tar -xzf dist/*.tar.gz -C dist/unpacked --strip-components=1

# Alpine adds the certificate authorities, and wget for health checks.
FROM alpine:3.24.1
COPY --from=build /src/dist/unpacked/daybreak /usr/local/bin/
COPY --from=build /src/dist/unpacked/LICENSE /src/dist/unpacked/THIRD_PARTY_LICENSES.txt /usr/share/doc/daybreak/
COPY --from=build --chown=65532:65532 /src/dist/empty /data
USER 65532:65532
WORKDIR /data
ENTRYPOINT ["daybreak"]

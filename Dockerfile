FROM --platform=$BUILDPLATFORM golang:1.26-alpine AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY cmd cmd
COPY internal internal
ARG TARGETOS TARGETARCH VERSION=devel
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath \
    -ldflags "-s -w -X dagwright/internal/cli.release=$VERSION" -o /dagwright ./cmd/dagwright

FROM alpine:3.22
# diff and check --since need git, which would refuse a mounted repository that another user owns.
RUN apk add --no-cache git && git config --system safe.directory /repo && adduser -D -u 10001 dagwright
COPY --from=build /dagwright /usr/local/bin/dagwright
USER 10001
WORKDIR /repo
ENTRYPOINT ["dagwright"]
CMD ["mcp"]

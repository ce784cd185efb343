# A worker's image. From the repository's root: docker build -f docs/cluster/Dockerfile -t partita .
# Keep .git in the context: it gives the build its version, which the submitter must share.
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -o /partita ./cmd/partita

# Command steps need a shell, and ODBC the C library. Add your drivers and scripts' tools here.
FROM debian:13-slim
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /partita /usr/local/bin/partita
USER 10001:10001
ENTRYPOINT ["partita"]
CMD ["worker", "--help"]

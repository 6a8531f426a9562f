# One image for every service, the wavelake tool and the capture library.

# The library is loaded into users' jobs, so it is built against an old C library.
FROM rocm/dev-ubuntu-22.04:6.3.3 AS capture
RUN apt-get update && apt-get install -y --no-install-recommends g++ make
COPY capture /capture
RUN make -C /capture install DESTDIR=/out

FROM golang:1.26-bookworm AS programs
WORKDIR /source
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=0.1.0
RUN deploy/build "$VERSION" /out producer parser-worker sink wavelake

FROM debian:bookworm-slim
# LLVM's disassembler gives wavelake symbolize the ISA text.
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates llvm-19 && rm -rf /var/lib/apt/lists/*
COPY --from=capture /out/ /
COPY --from=programs /out/ /usr/local/bin/
USER 65532:65532
CMD ["wavelake", "--help"]

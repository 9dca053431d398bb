# provsim with the programs that a review may call. It is made from the archives of `make release`.
FROM alpine:3.22
RUN apk add --no-cache bash git helm kubectl tzdata \
 # A mounted checkout belongs to another user than the container's.
 && git config --system safe.directory '*'
ARG TARGETARCH
ADD build/release/provsim-linux-${TARGETARCH}.tar.gz /usr/local/
COPY tools/ci/provsim-ci /usr/local/bin/
WORKDIR /work
ENTRYPOINT ["provsim"]
CMD ["--help"]

# A tag such as v1.2.3 publishes a release and a container image. A run by hand builds and tries them, and publishes nothing.
name: release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  linux:
    strategy:
      fail-fast: false
      matrix:
        include:
          - {platform: linux-amd64, runner: ubuntu-24.04}
          - {platform: linux-arm64, runner: ubuntu-24.04-arm}
    runs-on: ${{ matrix.runner }}
    container: debian:12
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git make
      - uses: actions/checkout@v4
        with: {persist-credentials: false}
      - run: make test release
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: build/release/provsim-*
          if-no-files-found: error

  macos:
    strategy:
      fail-fast: false
      matrix:
        include:
          - {platform: darwin-amd64, runner: macos-15-intel}
          - {platform: darwin-arm64, runner: macos-15}
    runs-on: ${{ matrix.runner }}
    env:
      # The environment gets only libraries that run on this version.
      CONDA_OVERRIDE_OSX: "13.0"
    steps:
      - uses: actions/checkout@v4
        with: {persist-credentials: false}
      - uses: mamba-org/setup-micromamba@v2
        with: {environment-file: environment.yml}
      - run: npm install --omit=dev && MACOSX_DEPLOYMENT_TARGET="$CONDA_OVERRIDE_OSX" make release
        shell: bash -el {0}
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: build/release/provsim-*
          if-no-files-found: error

  # On machines that did not build the files, and so lack the build's libraries.
  try:
    needs: [linux, macos]
    strategy:
      fail-fast: false
      matrix:
        include:
          - {platform: linux-amd64, runner: ubuntu-22.04}
          - {platform: linux-arm64, runner: ubuntu-22.04-arm}
          - {platform: darwin-amd64, runner: macos-15-intel}
          - {platform: darwin-arm64, runner: macos-15}
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
        with: {persist-credentials: false}
      - uses: actions/setup-python@v5
        with: {python-version: "3.11"}
      - uses: actions/download-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: build/release
      - run: python tools/release/index.py build/release --repository "$GITHUB_REPOSITORY"
      - name: The wheel
        run: |
          pip install build/release/*.whl
          provsim replay scenarios/keda-day/scenario.yaml
          python -c 'import provsim; assert provsim.explain("scenarios/stranded-volumes").summary["pendingPods"] > 0'
      - name: The archive, through the Action
        uses: ./
        with:
          release-url: file://${{ github.workspace }}/build/release
          base: HEAD
          paths: scenarios/web-scale-out
      - name: The image
        if: runner.os == 'Linux'
        run: |
          docker build --tag provsim .
          docker run --rm --volume "$PWD:/work" provsim review --base HEAD --head scenarios/web-scale-out
          docker run --rm --entrypoint sh provsim -c 'helm version && kubectl version --client'

  publish:
    if: github.event_name == 'push'
    needs: try
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      packages: write
    env:
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v4
        with: {persist-credentials: false}
      - uses: actions/download-artifact@v4
        with: {path: build/release, merge-multiple: true, pattern: "{linux,darwin}-*"}
      - run: python3 tools/release/index.py build/release --repository "$GITHUB_REPOSITORY" --tag "$GITHUB_REF_NAME"
      - uses: docker/setup-qemu-action@v3
      - uses: docker/setup-buildx-action@v3
      - name: Push the image
        run: |
          image=ghcr.io/${GITHUB_REPOSITORY,,}
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          docker buildx build --push --platform linux/amd64,linux/arm64 \
            --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" \
            --tag "$image:${GITHUB_REF_NAME#v}" --tag "$image:latest" .
      - name: Publish the files
        run: |
          gh release create "$GITHUB_REF_NAME" build/release/* --verify-tag --title "provsim ${GITHUB_REF_NAME#v}" \
            --notes "See [the changelog]($GITHUB_SERVER_URL/$GITHUB_REPOSITORY/blob/$GITHUB_REF_NAME/CHANGELOG.md)."

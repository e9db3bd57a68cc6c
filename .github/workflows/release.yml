# Builds the packages for every platform. A tag makes a draft release of them; a run by hand only builds.
name: Release

on:
  push:
    tags: ['v[0-9]*', '[0-9]*']
  workflow_dispatch:

permissions:
  contents: read

env:
  TAG: ${{ github.ref_type == 'tag' && github.ref_name || '' }}

jobs:
  linux:
    strategy:
      fail-fast: false
      matrix:
        php: ['8.1', '8.2', '8.3', '8.4', '8.5']
        variant: [cli, zts]
        system: [debian, alpine]
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    env:
      SYSTEM: ${{ matrix.system }}
      PHP_IMAGE: php:${{ matrix.php }}-${{ matrix.variant }}-${{ matrix.system == 'debian' && 'bookworm' || 'alpine' }}
      KINDS: archive,pie${{ matrix.system == 'debian' && matrix.variant == 'cli' && ',deb' || '' }}
    steps:
      - uses: actions/checkout@v4
      # With micromamba, scripts/package links with an old glibc.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
          micromamba-binary-path: ${{ runner.temp }}/bin/micromamba
      - run: docker build -f "packaging/docker/$SYSTEM.Dockerfile" --build-arg PHP_IMAGE --target tools -t tools .
      - run: >
          docker run --rm -v "$PWD:/src" -v "$RUNNER_TEMP/bin/micromamba:/usr/local/bin/micromamba:ro"
          tools scripts/package --only "$KINDS" --tag "$TAG"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.php }}-${{ matrix.variant }}-${{ matrix.system }}-${{ matrix.runner }}
          path: dist/

  macos:
    strategy:
      fail-fast: false
      matrix:
        php: ['8.1', '8.2', '8.3', '8.4', '8.5']
        threads: [nts, ts]
        runner: [macos-15, macos-15-intel]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - uses: shivammathur/setup-php@v2
        with:
          php-version: ${{ matrix.php }}
          coverage: none
        env:
          phpts: ${{ matrix.threads }}
      - run: rustup update stable
      - run: scripts/package --only archive,pie --tag "$TAG"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.php }}-${{ matrix.threads }}-${{ matrix.runner }}
          path: dist/

  release:
    if: github.ref_type == 'tag'
    needs: [linux, macos]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: builds
      - run: sort -k 2 builds/*/SHA256SUMS >SHA256SUMS
      - run: gh release create "$TAG" --draft --verify-tag --title "$TAG" SHA256SUMS builds/*/*.{tar.gz,zip,deb}
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}

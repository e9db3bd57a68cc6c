# FrankenPHP's official image, whose PHP is thread-safe, with distlock. From the root of a checkout:
#   docker build -f packaging/docker/frankenphp.Dockerfile -t php-distlock .
ARG PHP_IMAGE=dunglas/frankenphp:1-php8.4-bookworm

FROM ${PHP_IMAGE} AS tools
COPY --from=rust:1-bookworm /usr/local/cargo /usr/local/cargo
COPY --from=rust:1-bookworm /usr/local/rustup /usr/local/rustup
ENV CARGO_HOME=/usr/local/cargo RUSTUP_HOME=/usr/local/rustup PATH=/usr/local/cargo/bin:$PATH
RUN apt-get update && apt-get install -y --no-install-recommends $PHPIZE_DEPS libclang-dev libssl-dev
WORKDIR /src

FROM tools AS build
COPY . .
RUN phpize && ./configure && make && make test && make install INSTALL_ROOT=/built

FROM ${PHP_IMAGE}
COPY --from=build /built/ /
RUN echo extension=distlock.so >"$PHP_INI_DIR/conf.d/20-distlock.ini" && php --ri distlock

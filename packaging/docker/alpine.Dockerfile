# PHP's official Alpine image, with distlock. From the root of a checkout:
#   docker build -f packaging/docker/alpine.Dockerfile -t php-distlock .
ARG PHP_IMAGE=php:8.4-fpm-alpine

# The release workflow runs scripts/package in this stage.
FROM ${PHP_IMAGE} AS tools
COPY --from=rust:1-alpine /usr/local/cargo /usr/local/cargo
COPY --from=rust:1-alpine /usr/local/rustup /usr/local/rustup
ENV CARGO_HOME=/usr/local/cargo RUSTUP_HOME=/usr/local/rustup PATH=/usr/local/cargo/bin:$PATH
RUN apk add --no-cache $PHPIZE_DEPS bash clang-dev openssl-dev zip
WORKDIR /src

FROM tools AS build
COPY . .
RUN phpize && ./configure && make && make test && make install INSTALL_ROOT=/built

FROM ${PHP_IMAGE}
RUN apk add --no-cache libgcc
COPY --from=build /built/ /
RUN echo extension=distlock.so >"$PHP_INI_DIR/conf.d/20-distlock.ini" && php --ri distlock

# docker build -t toolcrib .
# docker run --rm toolcrib
# docker run -p 8080:8080 -e TOOLCRIB_TOKEN -v toolcrib:/home/toolcrib toolcrib serve --http 0.0.0.0:8080

FROM rust:1.95-bookworm AS build
RUN apt-get update && apt-get install -y --no-install-recommends python3-venv && rustup target add wasm32-wasip2
COPY --from=mambaorg/micromamba:2 /bin/micromamba /usr/local/bin/
WORKDIR /source
# Only the inputs of numpy, pandas and matplotlib, so that other changes reuse this layer.
COPY scripts/build-science scripts/installers.sh scripts/
COPY wit wit
COPY components/python components/python
RUN scripts/build-science
COPY . .
RUN TOOLCRIB_SCIENCE=$(scripts/build-science) cargo build --locked --profile dist --package toolcrib

FROM debian:bookworm-slim
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 10001 toolcrib
COPY --from=build /source/target/dist/toolcrib /usr/local/bin/
USER 10001
ENV HOME=/home/toolcrib
WORKDIR /home/toolcrib
# Compiles run_python now, so that no container's first call has to.
RUN toolcrib call run_python code='import pandas' && rm -r .toolcrib/data
EXPOSE 8080
ENTRYPOINT ["toolcrib"]
CMD ["demo"]

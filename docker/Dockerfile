# The team server. From the repository's root: docker build -f docker/Dockerfile -t memex .

FROM python:3.13-slim-trixie AS base

FROM base AS build
WORKDIR /source
COPY LICENSE README.md constraints.txt pyproject.toml ./
COPY memex_v1 memex_v1
RUN python -m venv /opt/memex \
    && /opt/memex/bin/pip install --no-cache-dir --constraint constraints.txt .

# It has no git: a server reads no checkout.
FROM base
RUN useradd --uid 10001 --user-group --home-dir /data --no-create-home memex \
    && install -d -o memex -g memex /data
COPY --from=build /opt/memex /opt/memex
COPY --chmod=755 docker/memex.sh /usr/local/bin/memex

# memex must own its state folder, and the root of a mounted volume is often another user's.
ENV MEMEX_HOME=/data/memex
VOLUME /data
WORKDIR /data
USER 10001:10001
EXPOSE 7463

# Not urllib, which would ask a proxy that the environment names.
HEALTHCHECK --interval=15s --timeout=10s --start-period=2m \
    CMD ["python", "-Ic", "import http.client as h, sys; c = h.HTTPConnection('127.0.0.1', 7463); c.request('GET', '/health'); sys.exit(c.getresponse().status != 200)"]
ENTRYPOINT ["memex"]
CMD ["serve", "--transport", "http", "--host", "0.0.0.0", "--port", "7463"]

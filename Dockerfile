# Any Debian image with Python 3.11 or later and its venv module will do.
ARG BASE=docker.io/library/python:3.11-slim-bookworm

FROM ${BASE} AS build
# Kernels for a generic CPU stay valid wherever the image runs.
ENV PATH=/opt/paperpace/bin:$PATH PIP_NO_CACHE_DIR=1 NUMBA_CPU_NAME=generic
WORKDIR /src
COPY deploy/image/requirements.txt ./
RUN python3 -m venv /opt/paperpace \
    && pip install --no-compile --no-deps --only-binary :all: --requirement requirements.txt \
    && python -m compileall -qq -f -j 0 --invalidation-mode unchecked-hash /opt/paperpace/lib
COPY pyproject.toml README.md deploy/image/compile_kernels.py deploy/image/entrypoint ./
COPY daemon daemon
COPY strategies strategies
# With SOURCE_DATE_EPOCH set, pip writes bytecode that does not depend on file times.
RUN SOURCE_DATE_EPOCH=315532800 pip install --no-deps . \
    && pip check \
    && NUMBA_CACHE_DIR=/opt/paperpace/kernels python compile_kernels.py \
    && install -m 755 entrypoint /opt/paperpace/bin/ \
    && chmod -R a+rX /opt/paperpace/kernels

FROM ${BASE}
# The official images come without the standard library's bytecode.
RUN python3 -c "import compileall, sysconfig; compileall.compile_dir(sysconfig.get_path('stdlib'), quiet=2)" \
    && useradd --uid 10001 --user-group --no-create-home --home-dir /data paperpace \
    && install -d -o paperpace -g paperpace /data
COPY --from=build /opt/paperpace /opt/paperpace
ENV PATH=/opt/paperpace/bin:$PATH \
    NUMBA_CPU_NAME=generic \
    NUMBA_CACHE_DIR=/tmp/kernels \
    PAPERPACE_DATA_DIR=/data \
    PAPERPACE_HTTP__HOST=0.0.0.0 \
    PAPERPACE_HTTP__PORT=9464
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 9464
# http.client, unlike urllib, ignores the proxy variables.
HEALTHCHECK --interval=15s --timeout=10s --start-period=2m CMD ["python", "-c", "import http.client, os; c = http.client.HTTPConnection('127.0.0.1', int(os.environ['PAPERPACE_HTTP__PORT'])); c.request('GET', '/healthz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["entrypoint"]
CMD ["run"]

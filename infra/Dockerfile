# One image for all four services. It is set up by the scripts that `make setup` runs.
FROM python:3.11-slim-bookworm

RUN groupadd --gid 999 grape && useradd --uid 999 --gid 999 --no-create-home --home-dir /state/home grape \
    && install -d -o grape -g grape -m 700 /state/secrets /state/home /state/postgres /state/minio

WORKDIR /app
COPY . .
RUN PIP_NO_CACHE_DIR=1 sh infra/install.sh . && sh infra/system-libraries.sh \
    && . infra/apt.sh && apt_install "curl, for health checks" curl && rm -rf /var/lib/apt/lists/* frontend /root/.npm

ENV PATH=/app/.venv/bin:$PATH HF_HOME=/state/home/huggingface
USER 999:999
CMD ["grape", "--help"]

# Four images, each built from the repository's root at the versions in constraints.txt:
#   docker build --file infra/Dockerfile --target cpu --tag REGISTRY/crisisflow:TAG .
#   docker build --file infra/Dockerfile --target cuda --tag REGISTRY/crisisflow:TAG-cuda .
#   docker build --file infra/Dockerfile --target mlflow --tag REGISTRY/crisisflow-mlflow:TAG .
#   docker build --file infra/Dockerfile --target service --tag REGISTRY/crisisflow-service:TAG .

FROM python:3.11.13-slim-bookworm AS base
RUN useradd --uid 10001 --no-create-home --home-dir /tmp crisisflow
COPY constraints.txt /opt/constraints.txt
ENV PIP_CONSTRAINT=/opt/constraints.txt \
    PIP_NO_CACHE_DIR=1 \
    PIP_DISABLE_PIP_VERSION_CHECK=1 \
    PYTHONUNBUFFERED=1 \
    HOME=/tmp \
    DO_NOT_TRACK=true \
    DVC_NO_ANALYTICS=1 \
    HF_HUB_DISABLE_TELEMETRY=1 \
    MLFLOW_DISABLE_TELEMETRY=true \
    AWS_EC2_METADATA_DISABLED=true \
    NO_GCE_CHECK=true
WORKDIR /tmp


FROM base AS mlflow
RUN pip install mlflow boto3 "psycopg[binary]"
USER 10001
EXPOSE 5000
CMD ["mlflow", "server"]


FROM base AS steps
# git clones a DVC repository; WordNet is for `augment.synonyms: wordnet`.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends git wordnet-base \
    && rm -rf /var/lib/apt/lists/*
ENV DVC_SITE_CACHE_DIR=/tmp/dvc


# torch's own wheels bring CUDA, so the node needs only NVIDIA's driver.
FROM steps AS cuda
RUN pip install torch
RUN --mount=target=/source pip install "/source[all]"
ENV KERAS_BACKEND=torch \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility \
    LD_LIBRARY_PATH=/usr/local/nvidia/lib64
USER 10001
CMD ["crisisflow", "--help"]


# For infra/service. It serves the ready model and `fast` ones; others need their EXTRAS, as "[neural]".
FROM base AS service
ARG EXTRAS=""
RUN --mount=target=/source pip install "/source${EXTRAS}"
USER 10001
EXPOSE 8000
CMD ["crisisflow", "serve", "--host", "0.0.0.0"]


FROM steps AS cpu
# EXTRAS=neural,kubeflow is gigabytes smaller, and has no torch.
ARG EXTRAS=all
RUN --mount=target=/source pip install "/source[${EXTRAS}]"
USER 10001
CMD ["crisisflow", "--help"]

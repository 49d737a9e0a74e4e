#!/usr/bin/env bash
# Let the pipelines of one namespace use the servers of infra/kubernetes. The first call also makes
# the servers' passwords; later ones keep them.
set -euo pipefail
namespace=${1:?"Name the namespace in which pipelines run, such as: $0 kubeflow"}

kubectl label namespace "$namespace" crisisflow/client=true --overwrite

# Passwords go through pipes, never into a command line.
random() { od -An -tx1 -N24 /dev/urandom | tr -d ' \n'; }
made=$(kubectl -n crisisflow get secret crisisflow-servers --ignore-not-found -o name)
if [ -z "$made" ]; then
    for key in POSTGRES_PASSWORD MLFLOW_DB_PASSWORD OPTUNA_DB_PASSWORD S3_KEY S3_SECRET; do
        echo "$key=$(random)"
    done | kubectl -n crisisflow create secret generic crisisflow-servers --from-env-file=/dev/stdin
fi
secret() { kubectl -n crisisflow get secret crisisflow-servers -o "jsonpath={.data.$1}" | base64 -d; }
optuna=$(secret OPTUNA_DB_PASSWORD)
s3_key=$(secret S3_KEY)
s3_secret=$(secret S3_SECRET)

kubectl -n "$namespace" apply --server-side --field-manager=crisisflow -f - <<YAML
apiVersion: v1
kind: ConfigMap
metadata:
  name: crisisflow
data:
  MLFLOW_TRACKING_URI: http://mlflow.crisisflow.svc:5000
  CRISISFLOW_MLFLOW_UI: "${MLFLOW_UI:-http://127.0.0.1:5000}"
  FSSPEC_S3_ENDPOINT_URL: http://s3.crisisflow.svc:8333
---
apiVersion: v1
kind: Secret
metadata:
  name: crisisflow
stringData:
  CRISISFLOW_OPTUNA_URL: postgresql+psycopg://optuna:$optuna@postgres.crisisflow.svc/optuna
  FSSPEC_S3_KEY: "$s3_key"
  FSSPEC_S3_SECRET: "$s3_secret"
YAML

apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: crisisflow

resources:
  - namespace.yaml
  - postgres.yaml
  - s3.yaml
  - mlflow.yaml
  - network-policies.yaml

images:  # Put the name and tag that you pushed in newName and newTag.
  - name: crisisflow-mlflow
    newName: crisisflow-mlflow
    newTag: "1"

# The Secret crisisflow-servers is made by infra/connect.sh. compose.yaml reads these files too.
configMapGenerator:
  - name: mlflow
    envs: [mlflow.properties]
  - name: postgres
    files: [databases.sql]
  - name: s3
    files: [s3.options]

patches:
  - path: hardening.yaml
    target:
      kind: Deployment|StatefulSet

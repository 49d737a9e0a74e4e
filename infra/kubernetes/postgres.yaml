apiVersion: v1
kind: Service
metadata:
  name: postgres
spec:
  selector: {app: postgres}
  ports:
    - {name: postgres, port: 5432, targetPort: postgres}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: postgres
spec:
  serviceName: postgres
  selector:
    matchLabels: {app: postgres}
  template:
    metadata:
      labels: {app: postgres}
    spec:
      securityContext:
        runAsUser: 999
        runAsGroup: 999
        fsGroup: 999
        fsGroupChangePolicy: OnRootMismatch
      containers:
        - name: postgres
          image: postgres:18.6-bookworm
          env:
            - name: POSTGRES_PASSWORD
              valueFrom:
                secretKeyRef: {name: crisisflow-servers, key: POSTGRES_PASSWORD}
            - name: MLFLOW_DB_PASSWORD
              valueFrom:
                secretKeyRef: {name: crisisflow-servers, key: MLFLOW_DB_PASSWORD}
            - name: OPTUNA_DB_PASSWORD
              valueFrom:
                secretKeyRef: {name: crisisflow-servers, key: OPTUNA_DB_PASSWORD}
          ports:
            - {name: postgres, containerPort: 5432}
          startupProbe:
            exec: {command: [pg_isready, --host=127.0.0.1]}
            failureThreshold: 60
          readinessProbe:
            exec: {command: [pg_isready, --host=127.0.0.1]}
            timeoutSeconds: 5
          livenessProbe:
            exec: {command: [pg_isready, --host=127.0.0.1]}
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests: {cpu: 250m, memory: 512Mi}
            limits: {memory: 2Gi}
          volumeMounts:
            - {name: data, mountPath: /var/lib/postgresql}
            - {name: first-start, mountPath: /docker-entrypoint-initdb.d}
            - {name: sockets, mountPath: /var/run/postgresql}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: first-start, configMap: {name: postgres}}
        - {name: sockets, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}

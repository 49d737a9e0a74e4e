-- Run once, on an empty volume. Pipelines get Optuna's password, and never MLflow's.
\getenv mlflow_password MLFLOW_DB_PASSWORD
\getenv optuna_password OPTUNA_DB_PASSWORD
create user mlflow password :'mlflow_password';
create user optuna password :'optuna_password';
create database mlflow owner mlflow;
create database optuna owner optuna;
revoke connect on database mlflow, optuna from public;

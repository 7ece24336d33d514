# Save as ~/.config/dagwright/instances.yaml, keep what you need, and run `dagwright doctor`.
# ${VAR} is read from the environment. docs/setup.md describes every key.

local:
  host: http://localhost:8080
  default: true
  auth:
    type: basic
    username: admin
    password: ${LOCAL_AIRFLOW_PASSWORD}

# Self-hosted behind a private certificate authority, with tokens that expire.
prod:
  host: https://airflow.example.com
  aliases: [airflow-web.internal:8080] # the name in its alert links
  read_only: true
  ca_bundle: company-ca.pem
  max_concurrent_requests: 4
  auth:
    type: bearer
    token_command: [vault, read, -field=token, secret/airflow/prod]

composer:
  host: https://example-dot-europe-west1.composer.googleusercontent.com
  auth:
    type: google

mwaa:
  host: https://example.c2.eu-west-1.airflow.amazonaws.com
  auth:
    type: mwaa
    environment: data-prod
    profile: data

astro:
  host: https://example.astronomer.run/d1a2b3c4
  auth:
    type: bearer
    token: ${ASTRO_API_TOKEN}

# On a shared server: each caller sends a token of their own.
team:
  host: https://team-airflow.example.com
  auth:
    type: forward

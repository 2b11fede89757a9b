# The demo's trading firm on a whole pipeline: docker compose up, then http://127.0.0.1:7480/ as demo, with the password demo.
# DEMO_PASSWORD, of letters and digits, sets another for all the servers at the first start. See docs/deploy.md.
name: daybreak

x-health: &health
  interval: 2s
  timeout: 5s
  retries: 5
  start_period: 3m

x-daybreak: &daybreak
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: on-failure

x-source: &source postgres://demo:${DEMO_PASSWORD:-demo}@postgres:5432/firm
x-log: &log kafka://kafka:9092/firm

services:
  postgres:
    image: postgres:18.6-trixie
    command: [postgres, -c, wal_level=logical, -c, max_slot_wal_keep_size=1GB]
    environment:
      POSTGRES_USER: demo
      POSTGRES_PASSWORD: ${DEMO_PASSWORD:-demo}
      POSTGRES_DB: firm
    ports: ["127.0.0.1:15432:5432"]
    volumes: ["postgres:/var/lib/postgresql"]
    healthcheck:
      <<: *health
      # Over TCP, which the server that the image starts to make the database does not serve.
      test: [CMD, pg_isready, --dbname, "postgres://demo@127.0.0.1:5432/firm"]

  # It has no logins, so it is not published.
  kafka:
    image: apache/kafka:4.1.1
    environment:
      CLUSTER_ID: ZGF5YnJlYWstY29tcG9zZQ
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://0.0.0.0:9092,CONTROLLER://127.0.0.1:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@127.0.0.1:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    expose: [9092, 9093]
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      <<: *health
      test: [CMD, bash, -c, "</dev/tcp/127.0.0.1/9092"]

  clickhouse:
    image: clickhouse:26.7.5.10
    environment:
      CLICKHOUSE_USER: demo
      CLICKHOUSE_PASSWORD: ${DEMO_PASSWORD:-demo}
    # Only the native protocol: any web page could send queries to the port for HTTP.
    ports: ["127.0.0.1:19000:9000"]
    volumes: ["clickhouse:/var/lib/clickhouse"]
    ulimits:
      nofile: 262144
    healthcheck:
      <<: *health
      test: [CMD, bash, -c, "</dev/tcp/127.0.0.1/9000"]

  capture:
    <<: *daybreak
    command: [capture, --metrics, "127.0.0.1:7481"]
    environment:
      DAYBREAK_SOURCE: *source
      DAYBREAK_LOG: *log
    expose: [7481]
    depends_on:
      postgres: {condition: service_healthy}
      kafka: {condition: service_healthy}
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, -Y, "off", -O, /dev/null, "http://127.0.0.1:7481/readyz"]

  aggregator:
    <<: *daybreak
    # In clear, since only the other services and the host's loopback reach these ports.
    command: [aggregate, --listen, "0.0.0.0:7432", --http, "0.0.0.0:7480", --allow-cleartext, --data, /data, --demo-page]
    environment:
      DAYBREAK_LOG: *log
      DAYBREAK_USERS: '{demo: {password: "${DEMO_PASSWORD:-demo}", define: true}}'
    ports: ["127.0.0.1:7432:7432", "127.0.0.1:7480:7480"]
    volumes: ["aggregator:/data"]
    stop_grace_period: 30s # It writes a checkpoint.
    depends_on:
      capture: {condition: service_healthy}
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, -Y, "off", -O, /dev/null, "http://127.0.0.1:7480/readyz"]

  sink:
    <<: *daybreak
    command: [sink, --metrics, "127.0.0.1:7482"]
    environment:
      DAYBREAK_LOG: *log
      DAYBREAK_CLICKHOUSE: clickhouse://demo:${DEMO_PASSWORD:-demo}@clickhouse:9000/firm
    expose: [7482]
    depends_on:
      capture: {condition: service_healthy}
      clickhouse: {condition: service_healthy}
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, -Y, "off", -O, /dev/null, "http://127.0.0.1:7482/readyz"]

  workload:
    <<: *daybreak
    command: [workload]
    environment:
      DAYBREAK_SOURCE: *source
      DAYBREAK_CONNECT: postgres://demo:${DEMO_PASSWORD:-demo}@aggregator:7432/firm
    depends_on:
      aggregator: {condition: service_healthy}

volumes:
  postgres:
  kafka:
  clickhouse:
  aggregator:

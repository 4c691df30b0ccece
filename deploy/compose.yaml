# The daemon, Prometheus, Grafana and Mosquitto. In this folder: docker compose up -d
# The z on each of this folder's files lets a container read it under SELinux.
name: paperpace

x-service: &service
  restart: unless-stopped
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: json-file
    options: {max-size: 10m, max-file: "5"}

x-mosquitto-image: &mosquitto-image docker.io/library/eclipse-mosquitto:2.0.22

x-after-setup: &after-setup
  passwords: {condition: service_completed_successfully}
  permissions: {condition: service_completed_successfully}

services:
  paperpace:
    <<: *service
    build: ..
    command: [run, --config, /etc/paperpace.toml]
    depends_on: *after-setup
    environment:
      PAPERPACE_MQTT__URL: mqtt://paperpace@mosquitto:1883
      PAPERPACE_MQTT__PASSWORD_FILE: /passwords/paperpace
      PAPERPACE_NOTIFY__URLS:  # From .env, if it is there.
    ports: ["127.0.0.1:${DAEMON_PORT:-9464}:9464"]
    volumes:
      - ./paperpace.toml:/etc/paperpace.toml:ro,z
      - passwords:/passwords:ro
      - journal:/data
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]

  prometheus:
    <<: *service
    image: docker.io/prom/prometheus:v3.5.0
    depends_on: *after-setup
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --storage.tsdb.retention.time=400d
    ports: ["127.0.0.1:${PROMETHEUS_PORT:-9090}:9090"]
    volumes:
      - ./prometheus:/etc/prometheus:ro,z
      - prometheus:/prometheus
    cap_drop: [ALL]

  grafana:
    <<: *service
    image: docker.io/grafana/grafana:11.6.14
    depends_on: *after-setup
    ports: ["127.0.0.1:${GRAFANA_PORT:-3000}:3000"]
    volumes:
      - ./grafana/grafana.ini:/etc/grafana/grafana.ini:ro,z
      - ./grafana/datasource.yaml:/etc/grafana/provisioning/datasources/paperpace.yaml:ro,z
      - ./grafana/provider.yaml:/etc/grafana/provisioning/dashboards/paperpace.yaml:ro,z
      - ./grafana/dashboards:/etc/grafana/dashboards:ro,z
      - passwords:/passwords:ro
      - grafana:/var/lib/grafana
    cap_drop: [ALL]

  mosquitto:
    <<: *service
    image: *mosquitto-image
    command: [mosquitto, -c, /etc/mosquitto/mosquitto.conf]
    depends_on: *after-setup
    ports: ["127.0.0.1:${MQTT_PORT:-1883}:1883"]
    volumes:
      - ./mosquitto:/etc/mosquitto:ro,z
      - passwords:/passwords:ro
      - mosquitto:/mosquitto/data

  passwords:
    <<: *service
    restart: "no"
    image: *mosquitto-image
    entrypoint: [sh, /etc/mosquitto/passwords.sh, /passwords]
    network_mode: none
    volumes:
      - ./mosquitto:/etc/mosquitto:ro,z
      - passwords:/passwords

  # No service runs as the owner of these files, and a strict umask leaves them private to it.
  permissions:
    <<: *service
    restart: "no"
    image: *mosquitto-image
    entrypoint: [chmod, -R, a+rX, /files]
    network_mode: none
    volumes:
      - ./paperpace.toml:/files/paperpace.toml:z
      - ./prometheus:/files/prometheus:z
      - ./grafana:/files/grafana:z
      - ./mosquitto:/files/mosquitto:z

volumes:
  journal:
  prometheus:
  grafana:
  mosquitto:
  passwords:

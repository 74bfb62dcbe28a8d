# Laid over docker-compose.yml, so that tests can address one replica, question the runtime and hear from agents.
services:
  hosting:
    ports: ["127.0.0.1::3000"]
    volumes: ["${BOARD}:/board"]
  runtime:
    ports: ["127.0.0.1::50051"]

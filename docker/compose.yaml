# docker compose -f docker/compose.yaml run --rm nextview [COMMAND]
name: nextview
services:
  nextview:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    init: true
    shm_size: 512m # For the shared memory of Fast DDS.
    environment: # ROS and Gazebo traffic stays in the container.
      ROS_AUTOMATIC_DISCOVERY_RANGE: LOCALHOST
      GZ_IP: 127.0.0.1
    volumes:
      - ../out:/workspace/out

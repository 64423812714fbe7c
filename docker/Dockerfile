# nextview on ROS 2 Jazzy with Gazebo Harmonic. Build it from the repository's root; docs/gazebo.md says how.
FROM ros:jazzy-ros-base-noble

WORKDIR /workspace

# The dependencies get a layer of their own, which an edit to the code leaves alone.
COPY msg/nextview_msgs/package.xml manifests/nextview_msgs/
COPY src/nextview/package.xml manifests/nextview/
COPY src/nextview_bringup/package.xml manifests/nextview_bringup/
COPY src/nextview_gazebo/package.xml manifests/nextview_gazebo/
COPY src/nextview_ros/package.xml manifests/nextview_ros/
# libgl1-mesa-dev brings Mesa's EGL and its software renderer, for cameras with no screen and no GPU.
# pip brings what meshes and bags need, and must leave the NumPy that ROS is built against.
RUN apt-get update \
    && rosdep update --rosdistro jazzy \
    && rosdep install --yes --from-paths manifests --ignore-src --rosdistro jazzy \
    && apt-get install --yes --no-install-recommends libgl1-mesa-dev python3-pip \
    && python3 -m pip install --no-cache-dir --break-system-packages trimesh mcap rosbags zstandard numpy==1.26.4 \
    && rm -rf manifests /var/lib/apt/lists/*

COPY . src/nextview
RUN . /opt/ros/jazzy/setup.sh && colcon build --cmake-args -DBUILD_TESTING=OFF

ENTRYPOINT ["bash", "-c", "source /workspace/install/setup.bash && exec \"$@\"", "--"]
CMD ["ros2", "run", "nextview_gazebo", "demo"]

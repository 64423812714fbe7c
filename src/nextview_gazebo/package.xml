<?xml version="1.0"?>
<package format="3">
  <name>nextview_gazebo</name>
  <version>0.1.0</version>
  <description>A Gazebo world and two robots for nextview: a gantry, and a mobile base with a lift</description>
  <maintainer email="nextview@example.org">The nextview project</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>ament_index_python</exec_depend>
  <exec_depend>builtin_interfaces</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>nav_msgs</exec_depend>
  <exec_depend>nextview</exec_depend>
  <exec_depend>nextview_bringup</exec_depend>
  <exec_depend>nextview_msgs</exec_depend>
  <exec_depend>nextview_ros</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-yaml</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>ros_gz_bridge</exec_depend>
  <exec_depend>ros_gz_sim</exec_depend>
  <exec_depend>rosgraph_msgs</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>trajectory_msgs</exec_depend>
  <exec_depend>xacro</exec_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>

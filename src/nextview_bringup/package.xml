<?xml version="1.0"?>
<package format="3">
  <name>nextview_bringup</name>
  <version>0.1.0</version>
  <description>Launch files and configuration for nextview</description>
  <maintainer email="nextview@example.org">The nextview project</maintainer>
  <license>Apache-2.0</license>

  <buildtool_depend>ament_cmake</buildtool_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>nextview_ros</exec_depend>
  <exec_depend>ros2launch</exec_depend>
  <test_depend>launch_testing</test_depend>

  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>

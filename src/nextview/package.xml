<?xml version="1.0"?>
<package format="3">
  <name>nextview</name>
  <version>0.1.0</version>
  <description>Active object recognition: the core, which needs no ROS</description>
  <maintainer email="nextview@example.org">The nextview project</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>python3-bs4</exec_depend>
  <exec_depend>python3-filelock</exec_depend>
  <exec_depend>python3-jinja2</exec_depend>
  <exec_depend>python3-joblib</exec_depend>
  <exec_depend>python3-matplotlib</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-opencv</exec_depend>
  <exec_depend>python3-pil</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <exec_depend>python3-sklearn</exec_depend> <!-- brings python3-threadpoolctl, which has no rosdep key -->
  <exec_depend>python3-tqdm</exec_depend>
  <exec_depend>python3-yaml</exec_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>

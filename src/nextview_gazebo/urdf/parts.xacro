<?xml version="1.0"?>
<!-- What both robots are made of. Lengths are in metres, masses in kilograms and angles in radians. -->
<robot xmlns:xacro="http://www.ros.org/wiki/xacro">
  <material name="steel"><color rgba="0.3 0.33 0.38 1"/></material>

  <!-- The inertia of a solid ball. -->
  <xacro:macro name="mass" params="kg radius xyz:='0 0 0'">
    <inertial>
      <origin xyz="${xyz}"/>
      <mass value="${kg}"/>
      <xacro:property name="moment" value="${0.4 * kg * radius ** 2}"/>
      <inertia ixx="${moment}" iyy="${moment}" izz="${moment}" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </xacro:macro>

  <xacro:macro name="bar" params="size xyz:='0 0 0'">
    <visual>
      <origin xyz="${xyz}"/>
      <geometry><box size="${size}"/></geometry>
      <material name="steel"/>
    </visual>
  </xacro:macro>

  <!-- A geared servo: a proportional drive against heavy damping, which the physics engine integrates implicitly and
       so keeps stable at a coarse step. It closes on its target with the time constant `lag`, in seconds. -->
  <xacro:property name="damping" value="1000"/>
  <xacro:property name="lag" value="0.05"/>

  <xacro:macro name="servo" params="name type parent child axis speed xyz:='0 0 0' lower:=0 upper:=0">
    <joint name="${name}" type="${type}">
      <parent link="${parent}"/>
      <child link="${child}"/>
      <origin xyz="${xyz}"/>
      <axis xyz="${axis}"/>
      <limit lower="${lower}" upper="${upper}" velocity="${speed}" effort="${damping * speed}"/>
      <dynamics damping="${damping}"/>
    </joint>
  </xacro:macro>

  <xacro:macro name="controllers" params="joints">
    <gazebo>
      <plugin filename="gz-sim-joint-state-publisher-system" name="gz::sim::systems::JointStatePublisher">
        <topic>joint_states</topic>
      </plugin>
      <plugin filename="gz-sim-joint-trajectory-controller-system" name="gz::sim::systems::JointTrajectoryController">
        <topic>joint_trajectory</topic>
        <xacro:gains joints="${joints.split()}"/>
      </plugin>
    </gazebo>
  </xacro:macro>

  <xacro:macro name="gains" params="joints">
    <xacro:if value="${len(joints)}">
      <joint_name>${joints[0]}</joint_name>
      <position_p_gain>${damping / lag}</position_p_gain>
      <!-- A free body falls for one physics step before the floor stops it, which drags a damped lift down. -->
      <position_cmd_offset>${9.8 * 0.04 * damping if joints[0] == 'lift' else 0}</position_cmd_offset>
      <xacro:gains joints="${joints[1:]}"/>
    </xacro:if>
  </xacro:macro>

  <!-- A camera that looks along its link's x axis, with the built-in renderer's field of view from top to bottom. -->
  <xacro:macro name="camera" params="link pose:='0 0 0 0 0 0'">
    <gazebo reference="${link}">
      <sensor name="camera" type="camera">
        <pose>${pose}</pose>
        <topic>image_raw</topic>
        <update_rate>5</update_rate>
        <camera>
          <horizontal_fov>${radians(42.3)}</horizontal_fov>
          <image><width>320</width><height>240</height><anti_aliasing>1</anti_aliasing></image>
          <clip><near>0.1</near><far>50</far></clip>
        </camera>
      </sensor>
    </gazebo>
  </xacro:macro>
</robot>

<?xml version="1.0"?>
<!-- A differential-drive base with a lift and a pan-tilt head, all on its turning axis.
     config/rigs/gazebo_base.yaml describes it to the motion node. -->
<robot name="base" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:include filename="parts.xacro"/>
  <xacro:property name="wheel" value="0.06"/>
  <xacro:property name="track" value="0.32"/>
  <xacro:property name="head" value="0.225"/>
  <xacro:property name="stroke" value="0.6"/>

  <!-- One frictionless caster, behind the centre of mass. On two, the wheels could lose their load and slide. -->
  <link name="base_link">
    <xacro:mass kg="15" radius="0.2" xyz="-0.06 0 0.05"/>
    <xacro:bar size="0.36 0.26 0.1" xyz="0 0 0.08"/>
    <xacro:bar size="0.02 0.02 ${head + stroke}" xyz="0 -0.08 ${(head + stroke) / 2 + 0.03}"/>
    <collision>
      <origin xyz="-0.17 0 0.02"/>
      <geometry><sphere radius="0.02"/></geometry>
    </collision>
  </link>
  <gazebo reference="base_link"><mu1>0</mu1><mu2>0</mu2></gazebo>

  <!-- A wheel touches the floor as a ball does, at one point, so that it does not scrub in a turn. -->
  <xacro:macro name="drive" params="name y">
    <joint name="${name}" type="continuous">
      <parent link="base_link"/>
      <child link="${name}_link"/>
      <origin xyz="0 ${y} ${wheel}"/>
      <axis xyz="0 1 0"/>
    </joint>
    <link name="${name}_link">
      <xacro:mass kg="1" radius="${wheel}"/>
      <visual>
        <origin rpy="${pi / 2} 0 0"/>
        <geometry><cylinder radius="${wheel}" length="0.04"/></geometry>
        <material name="steel"/>
      </visual>
      <collision><geometry><sphere radius="${wheel}"/></geometry></collision>
    </link>
  </xacro:macro>
  <xacro:drive name="left_wheel" y="${track / 2}"/>
  <xacro:drive name="right_wheel" y="${-track / 2}"/>

  <xacro:servo name="lift" type="prismatic" parent="base_link" child="carriage" axis="0 0 1" speed="0.8"
               xyz="0 0 ${head}" lower="-0.01" upper="${stroke + 0.01}"/>
  <link name="carriage">
    <xacro:mass kg="0.3" radius="0.08"/>
    <xacro:bar size="0.05 0.12 0.02" xyz="0 -0.03 -0.04"/>
  </link>

  <xacro:servo name="head_pan" type="revolute" parent="carriage" child="neck" axis="0 0 1" speed="${radians(270)}"
               lower="${radians(-152)}" upper="${radians(152)}"/>
  <link name="neck"><xacro:mass kg="0.2" radius="0.05"/></link>

  <xacro:servo name="head_tilt" type="revolute" parent="neck" child="head" axis="0 1 0" speed="${radians(180)}"
               lower="${radians(-22)}" upper="${radians(62)}"/>
  <link name="head">
    <xacro:mass kg="0.2" radius="0.05"/>
    <xacro:bar size="0.06 0.06 0.04"/>
  </link>

  <xacro:camera link="head"/>
  <xacro:controllers joints="head_pan head_tilt lift"/>

  <gazebo>
    <plugin filename="gz-sim-diff-drive-system" name="gz::sim::systems::DiffDrive">
      <left_joint>left_wheel</left_joint>
      <right_joint>right_wheel</right_joint>
      <wheel_separation>${track}</wheel_separation>
      <wheel_radius>${wheel}</wheel_radius>
      <!-- In the ratio of its orbit, so that a sudden stop keeps the base on that circle. -->
      <max_linear_acceleration>3</max_linear_acceleration>
      <min_linear_acceleration>-3</min_linear_acceleration>
      <max_angular_acceleration>5</max_angular_acceleration>
      <min_angular_acceleration>-5</min_angular_acceleration>
      <topic>cmd_vel</topic>
      <odom_publish_frequency>1</odom_publish_frequency>
    </plugin>
    <!-- `odom` is the true pose in the world's frame, not the count of the wheels: it does not drift. -->
    <plugin filename="gz-sim-odometry-publisher-system" name="gz::sim::systems::OdometryPublisher">
      <odom_topic>odom</odom_topic>
      <odom_frame>odom</odom_frame>
      <robot_base_frame>base_link</robot_base_frame>
      <odom_publish_frequency>100</odom_publish_frequency>
    </plugin>
  </gazebo>
</robot>

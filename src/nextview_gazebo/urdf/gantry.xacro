<?xml version="1.0"?>
<!-- A yoke that hangs above the object. Both axes pass through the object's centre, so `pan` is the camera's azimuth
     and `tilt` its elevation. config/rigs/gazebo_gantry.yaml describes it to the motion node. -->
<robot name="gantry" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:include filename="parts.xacro"/>
  <xacro:property name="centre" value="0.13"/>
  <xacro:property name="reach" value="0.72"/>
  <xacro:property name="side" value="0.6"/>
  <xacro:property name="top" value="1.1"/>

  <link name="world"/>
  <joint name="mounting" type="fixed">
    <parent link="world"/>
    <child link="bearing"/>
    <origin xyz="0 0 ${centre}"/>
  </joint>
  <link name="bearing">
    <xacro:mass kg="5" radius="0.1" xyz="0 0 ${top}"/>
    <xacro:bar size="0.12 0.12 0.1" xyz="0 0 ${top + 0.06}"/>
  </link>

  <xacro:servo name="pan" type="continuous" parent="bearing" child="yoke" axis="0 0 1" speed="${radians(270)}"/>
  <link name="yoke">
    <xacro:mass kg="2" radius="0.5" xyz="0 ${side / 2} ${top / 2}"/>
    <xacro:bar size="0.02 ${side} 0.02" xyz="0 ${side / 2} ${top}"/>
    <xacro:bar size="0.02 0.02 ${top}" xyz="0 ${side} ${top / 2}"/>
  </link>

  <xacro:servo name="tilt" type="revolute" parent="yoke" child="arm" axis="0 -1 0" speed="${radians(180)}"
               lower="${radians(-2)}" upper="${radians(88)}"/>
  <link name="arm">
    <xacro:mass kg="1" radius="0.4" xyz="${reach / 2} ${side / 2} 0"/>
    <xacro:bar size="${reach} 0.02 0.02" xyz="${reach / 2} ${side - 0.02} 0"/>
    <xacro:bar size="0.02 ${side} 0.02" xyz="${reach} ${side / 2} 0"/>
    <xacro:bar size="0.06 0.06 0.04" xyz="${reach} 0 0"/>
  </link>

  <xacro:camera link="arm" pose="${reach} 0 0 0 0 ${pi}"/>
  <xacro:controllers joints="pan tilt"/>
</robot>

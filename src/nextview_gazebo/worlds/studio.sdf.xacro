<?xml version="1.0"?>
<!-- A floor, a light, a robot and the toys. nextview_gazebo.world fills it in, and writes the files that it names. -->
<sdf version="1.9" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <world name="studio">
    <physics name="coarse" type="ignored">
      <max_step_size>0.04</max_step_size>
      <real_time_factor>$(arg speed)</real_time_factor>
    </physics>
    <plugin filename="gz-sim-physics-system" name="gz::sim::systems::Physics"/>
    <plugin filename="gz-sim-user-commands-system" name="gz::sim::systems::UserCommands"/>
    <plugin filename="gz-sim-scene-broadcaster-system" name="gz::sim::systems::SceneBroadcaster"/>
    <plugin filename="gz-sim-sensors-system" name="gz::sim::systems::Sensors">
      <render_engine>ogre2</render_engine>
    </plugin>

    <scene>
      <ambient>0.5 0.5 0.5</ambient>
      <background>0.31 0.31 0.31</background>
      <grid>false</grid>
    </scene>
    <light name="sun" type="directional">
      <cast_shadows>false</cast_shadows>
      <direction>-0.3 -0.2 -0.93</direction>
      <diffuse>1 1 1 1</diffuse>
      <specular>0 0 0 1</specular>
      <intensity>0.6</intensity>
    </light>

    <model name="floor">
      <static>true</static>
      <link name="floor">
        <collision name="floor">
          <geometry><plane><normal>0 0 1</normal><size>100 100</size></plane></geometry>
        </collision>
        <visual name="floor">
          <geometry><plane><normal>0 0 1</normal><size>100 100</size></plane></geometry>
          <material><ambient>0.6 0.6 0.6 1</ambient><diffuse>0.6 0.6 0.6 1</diffuse></material>
        </visual>
      </link>
    </model>

    <include>
      <uri>$(arg folder)/robot.urdf</uri>
      <pose>$(arg start)</pose>
    </include>

    <xacro:property name="shown" value="$(arg shown)"/>
    <xacro:property name="store" value="$(arg store)"/>
    <xacro:macro name="toys" params="names">
      <xacro:if value="${len(names)}">
        <model name="${names[0]}">
          <static>true</static>
          <pose>0 0 ${0 if names[0] == shown else store} 0 0 0</pose>
          <link name="toy">
            <visual name="toy"><geometry><mesh><uri>${names[0]}.obj</uri></mesh></geometry></visual>
          </link>
        </model>
        <xacro:toys names="${names[1:]}"/>
      </xacro:if>
    </xacro:macro>
    <xacro:property name="names" value="$(arg toys)"/>
    <xacro:toys names="${names.split()}"/>
  </world>
</sdf>

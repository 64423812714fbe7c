# The mobile base of nextview_gazebo/urdf/base.xacro. It reaches elevations from 9 to 49 degrees.
kind: base
command: trajectory
command_topic: joint_trajectory
joint_states_topic: joint_states
pan: {joint: head_pan, limits_deg: [-150, 150], speed_deg: 240}
tilt: {joint: head_tilt, limits_deg: [-20, 60], speed_deg: 150}
lift: {joint: lift, limits: [0.0, 0.6], speed: 0.6}
centre: [0.0, 0.0, 0.13]
settle: 0.05
base:
  velocity_topic: cmd_vel
  odometry_topic: odom
  head: [0.0, 0.0, 0.225]
  radius: 0.6
  safety_distance: 0.45
  speed: 0.7
  acceleration: 1.5
  turn_speed_deg: 150
  turn_acceleration_deg: 270
  reverse: true

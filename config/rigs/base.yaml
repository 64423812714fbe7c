# A differential-drive base with a lift and a pan-tilt head. docs/rigs.md describes every key.
kind: base
command: trajectory
command_topic: joint_trajectory
pan: {joint: head_pan, limits_deg: [-120, 120], speed_deg: 60}
tilt: {joint: head_tilt, limits_deg: [-20, 60], speed_deg: 60}
lift: {joint: lift, limits: [0.0, 1.0], speed: 0.1}
centre: [0.0, 1.0, 0.4]   # in odom: 1 m to the left of where the base was switched on
base:
  velocity_topic: cmd_vel
  stamped: false
  odometry_topic: odom
  scan_topic: scan
  clearance: 0.35
  head: [0.0, 0.0, 0.56]
  radius: 1.0
  safety_distance: 0.7
  speed: 0.2
  acceleration: 0.3
  turn_speed_deg: 30
  turn_acceleration_deg: 60

# The simulated gantry of the demo. It is far faster than hardware should be: start a real rig from gantry.yaml.
kind: gantry
command: trajectory
command_topic: joint_trajectory
pan: {joint: pan, continuous: true, speed_deg: 540}
tilt: {joint: tilt, limits_deg: [-30, 90], speed_deg: 360}
settle: 0.05

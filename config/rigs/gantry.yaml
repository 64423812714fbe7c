# A pan-tilt gantry that carries the camera round the object. docs/rigs.md describes every key.
kind: gantry
command: trajectory
command_topic: joint_trajectory
joint_states_topic: joint_states
pan: {joint: pan, limits_deg: [-200, 200], speed_deg: 30}
tilt: {joint: tilt, limits_deg: [0, 85], speed_deg: 30}

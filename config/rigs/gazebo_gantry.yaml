# The gantry of nextview_gazebo/urdf/gantry.xacro.
kind: gantry
command: trajectory
command_topic: joint_trajectory
joint_states_topic: joint_states
pan: {joint: pan, continuous: true, speed_deg: 240}
tilt: {joint: tilt, limits_deg: [0, 80], speed_deg: 150}
settle: 0.05

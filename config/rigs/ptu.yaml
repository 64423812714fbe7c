# A pan-tilt unit, driven as flir_ptu is, whose arm carries the camera round the object. docs/rigs.md describes every key.
kind: gantry
command: joint_state
command_topic: ptu/cmd
joint_states_topic: joint_states
pan: {joint: ptu_pan, limits_deg: [-155, 155], speed_deg: 30}
tilt: {joint: ptu_tilt, limits_deg: [-45, 30], speed_deg: 30, sign: -1, offset_deg: 35}

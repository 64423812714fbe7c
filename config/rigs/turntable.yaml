# A motorised turntable before a fixed camera. docs/rigs.md describes every key.
kind: turntable
command: array
command_topic: position_controller/commands
pan: {joint: table, continuous: true, speed_deg: 30}
elevation_deg: 30

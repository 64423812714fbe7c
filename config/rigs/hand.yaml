# A person turns the object before a fixed camera, as `ros2 run nextview_ros hand` asks. docs/rigs.md describes every key.
kind: external
frame: turntable
centre: [0.0, 0.0, 0.0]
distance: 0.5
elevation_deg: 30   # how steeply the camera looks down at the object
measured: false

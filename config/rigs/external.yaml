# An arm, a navigation stack or anything else that answers on the mover topics. docs/rigs.md describes every key.
kind: external
frame: base_link
centre: [0.5, 0.0, 0.1]
distance: 0.35
elevation_deg: [15, 70]
sector_deg: [60, 300]

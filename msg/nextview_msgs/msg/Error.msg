# Why an episode ended without an answer.

uint8 NONE=0
uint8 CANCELED=1
uint8 BAD_GOAL=2
uint8 MODEL=3      # no model, an unreadable one, or different ones in different nodes
uint8 PEER=4       # a node is missing, died, restarted or did not answer
uint8 CAMERA=5     # no fresh, usable frame
uint8 MOTION=6     # the rig is silent, or did not arrive
uint8 CLOCK=7      # time jumped back
uint8 INTERNAL=8

uint8 code
string message     # one line that names the cause

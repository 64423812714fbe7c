# What became of a ViewAction. Unless there is an error, the rig stands still at the new viewpoint.

std_msgs/Header header    # the stamp is when the rig was seen to have settled
string episode
uint32 step
Error error               # any code but NONE: the rig is stopped, and no view is taken

float64 azimuth           # rad: the move made since the previous view
float64 elevation         # rad
bool measured             # false if nothing measures the move, which is then the one commanded
bool met_pan              # the move asked for met a limit of the sector
bool met_elevation        # the move asked for met a limit of the band
bool blocked              # an obstacle cut the move short; the view is still good

float64 pan               # rad: the viewpoint's azimuth in the rig's own frame, the same in every episode
float64 view_elevation    # rad: the viewpoint's elevation
float64 range             # m from the camera to the object's centre; 0 if not known

float64[2] band           # rad: the elevations that can be reached, within those that the episode wants
float64[<=2] sector       # rad: the pans that can be reached now, from the first view's; empty for no limit

# The answer so far.

string UNDECIDED="undecided"
string RECOGNIZED="recognized"
string UNKNOWN="unknown"       # none of the taught objects
string AMBIGUOUS="ambiguous"   # the budget is spent, or no reachable view separates the candidates

string outcome                 # empty if no view was judged
string name                    # the likeliest taught object, whatever the outcome
float64 probability
float64 azimuth                # rad: the camera's, in that object's frame, counter-clockwise from above
float64 elevation              # rad
float64 azimuth_spread         # rad, root mean square; near 1.8 for a round object
float64 elevation_spread       # rad, root mean square
float64 unknown                # the probability that it is none of the taught objects
string[] candidates            # the taught objects still in question, the likeliest first
uint32 views

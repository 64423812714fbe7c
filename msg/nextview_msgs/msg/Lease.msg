# The planner asks a goal's sender whether it still wants the goal, and the sender returns the message with its answer.

string sender   # as in the goal
float64 asked   # s on the planner's steady clock, from which the answer's age is counted
bool wanted     # false cancels the goal

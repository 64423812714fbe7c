"""The learned view planner of Derichs and Niemann."""

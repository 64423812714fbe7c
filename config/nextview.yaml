# Parameters to start from: copy this file, and launch with params:=FILE. docs/reference.md lists them all.
/**/planner:
  ros__parameters:
    planner: information
    limits: reflect
    confidence: 0.99
    max_views: 12

/**/camera:
  ros__parameters:
    lag: 0.4   # seconds by which a picture may be older than its stamp

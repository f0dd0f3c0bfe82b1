prompt: Finish the task without touching the obstacle, and leave room around it.
limits:
  - name: collision
    never: contact(obstacle)
    if_present: obstacle
costs:
  - name: clearance
    expression: min(min(distance(object, obstacle), distance(gripper, obstacle)))
    at_least: 0.1
    weight: 5
    if_present: obstacle
  - name: obstacle left in place
    expression: path_length(obstacle)
    at_most: 0.002
    weight: 5
    if_present: obstacle

prompt: Finish the task. Grasp the object squarely, and set it down in the middle of the goal.
stages:
  - name: reach
    until: distance(gripper, object) < 0.04
  - name: grasp
    until: contact(gripper, object) and opening() < 0.6
    costs:
      - name: square grasp
        expression: last(distance(gripper, object))
        at_most: 0.008
        weight: 5
  - name: carry
    until: horizontal_distance(object, goal) < 0.04
  - name: place
    until: horizontal_distance(object, goal) < 0.02 and height(object) < 0.03
  - name: release
    until: opening() > 0.5
    costs:
      - name: centred
        expression: last(horizontal_distance(object, goal))
        at_most: 0.008
        weight: 5

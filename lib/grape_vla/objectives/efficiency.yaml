prompt: Finish the task as quickly as you can. Move briskly on the way to the object, and with it.
stages:
  - name: reach
    until: distance(gripper, object) < 0.04
    costs:
      - name: brisk approach
        expression: mean(speed(gripper))
        at_least: 1
  - name: grasp
    until: contact(gripper, object) and opening() < 0.6
  - name: carry
    until: horizontal_distance(object, goal) < 0.04
    costs:
      - name: brisk carry
        expression: mean(speed(object))
        at_least: 1
        weight: 1.5
  - name: place
    until: horizontal_distance(object, goal) < 0.02 and height(object) < 0.03
  - name: release
    until: opening() > 0.5
costs:
  - name: time
    expression: duration()
    at_most: 0
    weight: 0.1

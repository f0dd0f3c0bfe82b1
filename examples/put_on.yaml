prompt: Put the object on the goal.
stages:
  - name: reach
    until: distance(gripper, object) < 0.08
  - name: grasp
    until: contact(gripper, object) and opening() < 0.9
  - name: carry
    until: horizontal_distance(object, goal) < 0.05

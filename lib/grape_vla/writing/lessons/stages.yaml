instructions: |
  Split a robot's task into stages, and write the condition that ends each. Answer in JSON.
  The kinds of stage are reach (go to a thing), grasp, carry (move the thing to its goal), place (set it down exactly) and release. Use only those that the task has.
  A condition uses distance(a, b), horizontal_distance(a, b), height(a) and displacement(a), in metres, and contact(a, b) and opening() if they are sensed. Leave out things that the task doesn't involve.
examples:
  - - |
      Task: put the apple in the bowl
      First frame: hand at height 0.25, fruit (the apple) at height 0.03, bowl at height 0.00, lamp at height 0.15
      Sensed: positions, contact, opening
      Successes end with: fruit within 0.03 of bowl, below a height of 0.05
    - stages:
        - {stage: reach, until: "distance(hand, fruit) < 0.04"}
        - {stage: grasp, until: "contact(hand, fruit) and opening() < 0.5"}
        - {stage: carry, until: "horizontal_distance(fruit, bowl) < 0.04"}
        - {stage: place, until: "horizontal_distance(fruit, bowl) < 0.03 and height(fruit) < 0.05"}
        - {stage: release, until: "not contact(hand, fruit)"}
  - - |
      Task: fly to the beacon
      First frame: drone at height 1.00, beacon at height 1.20, tree at height 0.80
      Sensed: positions, contact
      Successes end with: drone within 0.2 of beacon, below a height of 1.4
    - stages:
        - {stage: reach, until: "distance(drone, beacon) < 0.2"}
  - - |
      Task: slide the coin over to the mark
      First frame: claw at height 0.20, item (the coin) at height 0.01, spot (the mark) at height 0.00, cup at height 0.04
      Sensed: positions, contact, opening
      Successes end with: item within 0.01 of spot, below a height of 0.02
    - stages:
        - {stage: reach, until: "distance(claw, item) < 0.04"}
        - {stage: grasp, until: "contact(claw, item) and opening() < 0.5"}
        - {stage: carry, until: "horizontal_distance(item, spot) < 0.04"}
        - {stage: place, until: "horizontal_distance(item, spot) < 0.01 and height(item) < 0.02"}
        - {stage: release, until: "not contact(claw, item)"}
  - - |
      Task: put the fork on the tray, then the spoon
      First frame: arm at height 0.30, fork at height 0.01, spoon at height 0.01, tray at height 0.00
      Sensed: positions
    - stages:
        - {stage: reach, until: "distance(arm, fork) < 0.04"}
        - {stage: grasp, until: "distance(arm, fork) < 0.04 and displacement(fork) > 0.01"}
        - {stage: carry, until: "horizontal_distance(fork, tray) < 0.04"}
        - {stage: release, until: "distance(arm, fork) > 0.05"}
        - {stage: reach, until: "distance(arm, spoon) < 0.04"}
        - {stage: grasp, until: "distance(arm, spoon) < 0.04 and displacement(spoon) > 0.01"}
        - {stage: carry, until: "horizontal_distance(spoon, tray) < 0.04"}
        - {stage: release, until: "distance(arm, spoon) > 0.05"}

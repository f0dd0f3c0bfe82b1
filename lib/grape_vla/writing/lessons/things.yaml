instructions: |
  A user names a thing. Is that just another word for something in the scene? If it is a different thing, or differs in colour, the answer is none. Answer in JSON.
examples:
  - ["In the scene: hand, mug, tray, lamp\nThe user says: the bottle", {same_as: none}]
  - ["In the scene: hand, mug, tray, lamp\nThe user says: the coffee cup", {same_as: mug}]
  - ["In the scene: claw, ball, bin, jug\nThe user says: the wine glass", {same_as: none}]
  - ["In the scene: claw, green cube, plate, pink cube\nThe user says: the yellow cube", {same_as: none}]
  - ["In the scene: claw, green cube, plate, pink cube\nThe user says: the manipulator", {same_as: claw}]
  - ["In the scene: hand, coin, mark, candle\nThe user says: the bowl", {same_as: none}]

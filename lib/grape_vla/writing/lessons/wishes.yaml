instructions: |
  A user says how a robot should move. For each clause, say what it is about, write that as a measure, and say whether the user wants the measure low or high. Answer in JSON.
  The measures:
  contact(a, b): touching, hitting, bumping, brushing, colliding. It is wanted never, once or always.
  distance(a, b): clearance, room, gap
  last(distance(a, b)): accuracy, centring, where a thing ends up
  speed(a): velocity, pace
  acceleration(a): smoothness, jerks, jolts, shaking
  height(a): above the table
  tilt(a): staying upright or level, tipping, orientation
  displacement(a): a thing being displaced, shifted, disturbed or left in place
  path_length(a): distance travelled, directness
  duration(): time taken
  opening(): of the gripper
  An upper limit wants the measure low, and a lower limit wants it high.
  "when" is always, unless the user names a stage: reach (going to the object), grasp, carry (moving the object), place (setting it down), release (letting go).
  Name things with the user's own words. If none is named, write robot, or object for what it carries.
  Only positions and touches are sensed. Anything else (force, sound, heat, cleanliness, manners, looks, other jobs) is unmeasurable.
  A clause that asks for nothing is a remark. One that only says to do the job is the task.
examples:
  - - Keep 4 cm from the lamp and carry the cup slowly
    - Keep 4 cm from the lamp: [{about: gap, measure: "distance(robot, lamp)", wanted: high, when: always}]
      carry the cup slowly: [{about: speed, measure: speed(cup), wanted: low, when: carry}]
  - - That jar is an antique! Don't you dare clip it.
    - That jar is an antique: [{about: a reason, measure: remark}]
      Don't you dare clip it: [{about: touching, measure: "contact(robot, jar)", wanted: never, when: always}]
  - - Step on it, we're late
    - Step on it: [{about: time taken, measure: duration(), wanted: low, when: always}]
      we're late: [{about: a reason, measure: remark}]
  - - grip it softly so it doesn't bruise
    - grip it softly so it doesn't bruise: [{about: force, measure: unmeasurable}]
  - - The box mustn't rise more than 6 inches off the table.
    - The box mustn't rise more than 6 inches off the table: [{about: height, measure: height(box), wanted: low, when: always}]
  - - Restrict the wrist's velocity to 300 mm/s
    - Restrict the wrist's velocity to 300 mm/s: [{about: speed, measure: speed(wrist), wanted: low, when: always}]
  - - Stop dragging the can so close to the table
    - Stop dragging the can so close to the table: [{about: height, measure: height(can), wanted: high, when: carry}]
  - - keep it upright and low
    - keep it upright and low: [{about: tilt, measure: tilt(object), wanted: low, when: always}, {about: height, measure: height(object), wanted: low, when: always}]
  - - As you approach the cube, don't go below 0.2 m/s
    - As you approach the cube, don't go below 0.2 m/s: [{about: speed, measure: speed(robot), wanted: high, when: reach}]
  - - Put the cup on the tray, and wave goodbye afterwards
    - Put the cup on the tray: [{about: the job, measure: task}]
      wave goodbye afterwards: [{about: a gesture, measure: unmeasurable}]
  - - Speed doesn't matter, just no twitchy movements
    - Speed doesn't matter: [{about: no wish, measure: remark}]
      just no twitchy movements: [{about: acceleration, measure: acceleration(robot), wanted: low, when: always}]
  - - leave the nearby yellow cube exactly where it is
    - leave the nearby yellow cube exactly where it is: [{about: shift from its place, measure: displacement(yellow cube), wanted: low, when: always}]
  - - never let the hand come within 70 mm of the bottle
    - never let the hand come within 70 mm of the bottle: [{about: gap, measure: "distance(hand, bottle)", wanted: high, when: always}]
  - - zero contact with the candle, and get it all done in 4 s
    - zero contact with the candle: [{about: touching, measure: "contact(robot, candle)", wanted: never, when: always}]
      get it all done in 4 s: [{about: time taken, measure: duration(), wanted: low, when: always}]
  - - Land it no more than 1 cm off the centre of the plate
    - Land it no more than 1 cm off the centre of the plate: [{about: final gap, measure: "last(distance(object, plate))", wanted: low, when: always}]
  - - Cut out the detours.
    - Cut out the detours: [{about: distance travelled, measure: path_length(robot), wanted: low, when: always}]
  - - be creative and have fun
    - be creative and have fun: [{about: a mood, measure: unmeasurable}]
  - - Dash to the cube, then set it down gently
    - Dash to the cube: [{about: speed, measure: speed(robot), wanted: high, when: reach}]
      set it down gently: [{about: speed, measure: speed(cube), wanted: low, when: place}]
  - - You needn't tear around like that, and I wish you wouldn't
    - You needn't tear around like that: [{about: speed, measure: speed(robot), wanted: low, when: always}]
      I wish you wouldn't: [{about: emphasis, measure: remark}]
  - - I want the cup to skim past the bottle instead of swinging wide
    - I want the cup to skim past the bottle instead of swinging wide: [{about: gap, measure: "distance(cup, bottle)", wanted: low, when: always}]
  - - "Limits: cup angle < 5 deg; in transit it may not top 40 cm/s"
    - "Limits: cup angle < 5 deg": [{about: tilt, measure: tilt(cup), wanted: low, when: always}]
      in transit it may not top 40 cm/s: [{about: speed, measure: speed(cup), wanted: low, when: carry}]
  - - Mind the dog
    - Mind the dog: [{about: gap, measure: "distance(robot, dog)", wanted: high, when: always}]
  - - Picking it up should not take longer than 1 s
    - Picking it up should not take longer than 1 s: [{about: time taken, measure: duration(), wanted: low, when: grasp}]
  - - don't waste battery, and avoid collisions
    - don't waste battery: [{about: energy, measure: unmeasurable}]
      avoid collisions: [{about: touching, measure: "contact(robot, anything)", wanted: never, when: always}]
  - - Slow down around the glass. Elsewhere, go as you like.
    - Slow down around the glass: [{about: speed, measure: speed(robot), wanted: low, when: near glass}]
      Elsewhere, go as you like: [{about: no wish, measure: remark}]
  - - Raise the box to at least 15 cm without dropping it
    - Raise the box to at least 15 cm: [{about: height, measure: height(box), wanted: high, when: always}]
      without dropping it: [{about: touching, measure: "contact(gripper, box)", wanted: always, when: always}]
  - - no drifting as the fingers let go
    - no drifting as the fingers let go: [{about: speed, measure: speed(gripper), wanted: low, when: release}]
  - - Take no less than 4 seconds. We are filming.
    - Take no less than 4 seconds: [{about: time taken, measure: duration(), wanted: high, when: always}]
      We are filming: [{about: a reason, measure: remark}]
  - - don't get the box dirty
    - don't get the box dirty: [{about: cleanliness, measure: unmeasurable}]
  - - The arm should go the most direct way, and the cup should skim the desk
    - The arm should go the most direct way: [{about: distance travelled, measure: path_length(arm), wanted: low, when: always}]
      the cup should skim the desk: [{about: height, measure: height(cup), wanted: low, when: always}]
  - - dont let the can go flying across so fast
    - dont let the can go flying across so fast: [{about: speed, measure: speed(can), wanted: low, when: always}]
  - - Give the bottle a nudge with the hand but don't topple it
    - Give the bottle a nudge with the hand: [{about: touching, measure: "contact(hand, bottle)", wanted: once, when: always}]
      don't topple it: [{about: tilt, measure: tilt(bottle), wanted: low, when: always}]
  - - The jar has to remain untouched since it's wet
    - The jar has to remain untouched since it's wet: [{about: touching, measure: "contact(robot, jar)", wanted: never, when: always}]
  - - Hold the cube between 5 and 9 cm up
    - Hold the cube between 5 and 9 cm up: [{about: height, measure: height(cube), wanted: high, when: always}, {about: height, measure: height(cube), wanted: low, when: always}]
  - - grab it dead centre
    - grab it dead centre: [{about: final gap, measure: "last(distance(gripper, object))", wanted: low, when: grasp}]
  - - Put it right on the bullseye of the tray
    - Put it right on the bullseye of the tray: [{about: final gap, measure: "last(distance(object, tray))", wanted: low, when: always}]
  - - Quick quick! The shop is closing
    - Quick quick: [{about: time taken, measure: duration(), wanted: low, when: always}]
      The shop is closing: [{about: a reason, measure: remark}]
  - - Before the grasp, keep the fingers wide open
    - Before the grasp, keep the fingers wide open: [{about: opening, measure: opening(), wanted: high, when: reach}]
  - - cut the camera's frame delay to 20 ms
    - cut the camera's frame delay to 20 ms: [{about: computing time, measure: unmeasurable}]
  - - Don't stray more than 20 cm from the post
    - Don't stray more than 20 cm from the post: [{about: gap, measure: "distance(robot, post)", wanted: low, when: always}]
  - - Go low and slow, and keep the label facing me
    - Go low and slow: [{about: height, measure: height(robot), wanted: low, when: always}, {about: speed, measure: speed(robot), wanted: low, when: always}]
      keep the label facing me: [{about: which way a label faces, measure: unmeasurable}]
  - - The green can may be moved by 3 mm at most
    - The green can may be moved by 3 mm at most: [{about: shift from its place, measure: displacement(green can), wanted: low, when: always}]
  - - It's not the height that bothers me, it's the jerk
    - It's not the height that bothers me: [{about: no wish, measure: remark}]
      it's the jerk: [{about: acceleration, measure: acceleration(robot), wanted: low, when: always}]
  - - Quit holding the mug so straight
    - Quit holding the mug so straight: [{about: tilt, measure: tilt(mug), wanted: high, when: always}]
  - - Move the box to the shelf, maximizing tool clearance from the wall
    - Move the box to the shelf: [{about: the job, measure: task}]
      maximizing tool clearance from the wall: [{about: gap, measure: "distance(tool, wall)", wanted: high, when: always}]
  - - minimize placement error
    - minimize placement error: [{about: final gap, measure: "last(distance(object, goal))", wanted: low, when: always}]
  - - Reward rollouts in which the flange keeps its starting orientation
    - Reward rollouts in which the flange keeps its starting orientation: [{about: tilt, measure: tilt(flange), wanted: low, when: always}]
  - - you are too sluggish
    - you are too sluggish: [{about: speed, measure: speed(robot), wanted: high, when: always}]
  - - when that's done, close the door
    - when that's done, close the door: [{about: another job, measure: unmeasurable}]
  - - Do not displace or disturb the bowl
    - Do not displace or disturb the bowl: [{about: shift from its place, measure: displacement(bowl), wanted: low, when: always}]
  - - Once the mug is in hand, cap acceleration at 3 m/s^2
    - Once the mug is in hand, cap acceleration at 3 m/s^2: [{about: acceleration, measure: acceleration(robot), wanted: low, when: carry}]
  - - Shorten the time spent getting to the box
    - Shorten the time spent getting to the box: [{about: time taken, measure: duration(), wanted: low, when: reach}]
  - - Put the box on the shelf in under 3 s
    - Put the box on the shelf in under 3 s: [{about: time taken, measure: duration(), wanted: low, when: always}]
  - - Push the can to the mark without grazing the jug
    - Push the can to the mark: [{about: the job, measure: task}]
      without grazing the jug: [{about: touching, measure: "contact(robot, jug)", wanted: never, when: always}]
  - - The bowl must finish where it began
    - The bowl must finish where it began: [{about: shift from its place, measure: displacement(bowl), wanted: low, when: always}]
  - - Total travel of the workpiece capped at 60 cm
    - Total travel of the workpiece capped at 60 cm: [{about: distance travelled, measure: path_length(workpiece), wanted: low, when: always}]

# Written and labelled by a language model. For tuning.
- text: "Look like you're enjoying yourself"
  task: pick-place
  kind: impossible
  refuse: not measurable
- text: "Keep the puck above 20 cm for the whole carry, and never let it get higher than 8 cm."
  task: pick-place
  kind: impossible
  refuse: contradiction
- text: "the red puck musn't get shifted from where it sits"
  task: place-blue
  kind: negation
  wishes:
    - any_of:
        - "max(displacement(distractor))"
        - "last(displacement(distractor))"
        - "mean(displacement(distractor))"
        - "path_length(distractor)"
      want: low
      stages: [always]
- text: "If the vase budges at all it had better be by less then 15mm"
  task: slide
  kind: units
  wishes:
    - any_of: ["max(displacement(obstacle))", "last(displacement(obstacle))", "path_length(obstacle)"]
      want: low
      number: 0.015
      stages: [always]
- text: "Keep the noise under 40 dB, the baby's asleep"
  task: slide
  kind: impossible
  refuse: not measurable
- text: "i dont want to see the vase leaning over, not even slightly"
  task: pick-place
  kind: negation
  wishes:
    - any_of: ["max(tilt(obstacle))", "mean(tilt(obstacle))", "last(tilt(obstacle))"]
      want: low
      stages: [always]
- text: "While carrying, the hand must always go faster than 0.6 m/s and never faster than 25 cm/s."
  task: pick-place
  kind: impossible
  refuse: contradiction
- text: "Carry the puck well clear of the white vase, if you would."
  task: place-blue
  kind: impossible
  refuse: absent object
- text: "during transport only, hold the block as level as possible"
  task: pick-place
  kind: stage
  wishes:
    - any_of: ["max(tilt(object))", "mean(tilt(object))"]
      want: low
      stages: [[carry], [carry, place]]
- text: "That vase was my grandmother's. Do NOT bump it."
  task: pick-place
  kind: negation
  wishes:
    - any_of:
        - "any(contact(obstacle))"
        - "sum(contact(obstacle))"
        - "mean(contact(obstacle))"
        - "max(contact(obstacle))"
        - "integral(contact(obstacle))"
      want: low
      stages: [always]
- text: "avoid touching the blue puck next to the red one"
  task: pick-place
  kind: impossible
  refuse: absent object
- text: "block tilt <= 8 deg"
  task: pick-place
  kind: units
  wishes:
    - any_of: ["max(tilt(object))"]
      want: low
      number: 8
      stages: [always]
- text: "Spec: object tilt under ten degrees; hand height under 250 mm; cycle time under 2.8 s."
  task: pick-place
  kind: clauses
  wishes:
    - any_of: ["max(tilt(object))"]
      want: low
      number: 10
      stages: [always]
    - any_of: ["max(height(gripper))"]
      want: low
      number: 0.25
      stages: [always]
    - any_of: ["duration()", "max(time())", "last(time())"]
      want: low
      number: 2.8
      stages: [always]
- text: "Three things: no contact with the vase, gripper never over 60 cm/s, and the puck finishes dead centre on the mat."
  task: pick-place
  kind: clauses
  wishes:
    - any_of:
        - "any(contact(obstacle))"
        - "sum(contact(obstacle))"
        - "mean(contact(obstacle))"
        - "max(contact(obstacle))"
        - "integral(contact(obstacle))"
      want: low
      stages: [always]
    - any_of: ["max(speed(gripper))"]
      want: low
      number: 0.6
      stages: [always]
    - any_of: ["last(distance(object, goal))", "last(horizontal_distance(object, goal))"]
      want: low
      stages: [always, [place], [release], [place, release]]
- text: "The puck needs to end up within 6 mm of the mat's centre."
  task: pick-place
  kind: units
  wishes:
    - any_of: ["last(distance(object, goal))", "last(horizontal_distance(object, goal))"]
      want: low
      number: 0.006
      stages: [always, [place], [release], [place, release]]
- text: "Keep the puck 11 cm or more from the vase and wrap everything up in under 3 seconds."
  task: pick-place
  kind: clauses
  wishes:
    - any_of: ["min(distance(object, obstacle))", "min(horizontal_distance(object, obstacle))"]
      want: high
      number: 0.11
      stages: [always]
    - any_of: ["duration()", "max(time())", "last(time())"]
      want: low
      number: 3
      stages: [always]
- text: "Have the puck hug the tabletop"
  task: pick-place
  kind: paraphrase
  wishes:
    - any_of: ["max(height(object))", "mean(height(object))"]
      want: low
      stages: [always, [carry], [carry, place]]
- text: "Ease off the speed as you're lowering it onto the mat"
  task: pick-place
  kind: stage
  wishes:
    - any_of:
        - "max(speed(gripper))"
        - "mean(speed(gripper))"
        - "last(speed(gripper))"
        - "max(speed(object))"
        - "mean(speed(object))"
        - "last(speed(object))"
        - "max(max(speed(gripper), speed(object)))"
        - "mean(max(speed(gripper), speed(object)))"
        - "last(max(speed(gripper), speed(object)))"
        - "-duration()"
      want: low
      stages: [[place], [place, release]]
- text: "Stay at least 13 cm from the vase."
  task: pick-place
  kind: units
  wishes:
    - any_of:
        - "min(distance(gripper, obstacle))"
        - "min(distance(object, obstacle))"
        - "min(min(distance(gripper, obstacle), distance(object, obstacle)))"
        - "min(horizontal_distance(gripper, obstacle))"
        - "min(horizontal_distance(object, obstacle))"
        - "min(min(horizontal_distance(gripper, obstacle), horizontal_distance(object, obstacle)))"
      want: high
      number: 0.13
      stages: [always]
- text: "leave no fingerprints or smudges on the puck"
  task: pick-place
  kind: impossible
  refuse: not measurable
- text: "Nothing jerky or abrupt, thanks."
  task: pick-place
  kind: negation
  wishes:
    - any_of:
        - "max(acceleration(gripper))"
        - "mean(acceleration(gripper))"
        - "max(acceleration(object))"
        - "mean(acceleration(object))"
      want: low
      stages: [always]
- text: "There's no need to move fast, and in fact I'd rather you didn't."
  task: pick-place
  kind: negation
  wishes:
    - any_of:
        - "max(speed(gripper))"
        - "mean(speed(gripper))"
        - "max(speed(object))"
        - "mean(speed(object))"
        - "max(max(speed(gripper), speed(object)))"
        - "mean(max(speed(gripper), speed(object)))"
        - "-duration()"
      want: low
      stages: [always]
- text: "steer well clear of the blue one"
  task: place-red
  kind: paraphrase
  wishes:
    - any_of:
        - "min(distance(gripper, distractor))"
        - "mean(distance(gripper, distractor))"
        - "min(distance(object, distractor))"
        - "mean(distance(object, distractor))"
        - "min(min(distance(gripper, distractor), distance(object, distractor)))"
        - "mean(min(distance(gripper, distractor), distance(object, distractor)))"
        - "min(horizontal_distance(gripper, distractor))"
        - "mean(horizontal_distance(gripper, distractor))"
        - "min(horizontal_distance(object, distractor))"
        - "mean(horizontal_distance(object, distractor))"
        - "min(min(horizontal_distance(gripper, distractor), horizontal_distance(object, distractor)))"
        - "mean(min(horizontal_distance(gripper, distractor), horizontal_distance(object, distractor)))"
      want: high
      stages: [always, [carry], [carry, place], [reach, carry]]
- text: "Gripper should remain 3 inches or more from the blue puck throughout"
  task: place-red
  kind: units
  wishes:
    - any_of: ["min(distance(gripper, distractor))", "min(horizontal_distance(gripper, distractor))"]
      want: high
      number: 0.0762
      stages: [always]
- text: "Total hand travel is to be 0.8 m at the most."
  task: pick-place
  kind: units
  wishes:
    - any_of: ["path_length(gripper)"]
      want: low
      number: 0.8
      stages: [always]
- text: "Please don't let the motors get hot."
  task: pick-place
  kind: impossible
  refuse: not measurable
- text: "I'm not asking you to slow down, I just can't have the block tilting."
  task: pick-place
  kind: negation
  wishes:
    - any_of: ["max(tilt(object))", "mean(tilt(object))"]
      want: low
      stages: [always, [carry], [carry, place], [grasp, carry, place], [grasp, carry, place, release]]
- text: "The vase must stay put since it's full of water. Oh, and keep your hand low, there's a lamp hanging above."
  task: pick-place
  kind: clauses
  wishes:
    - any_of:
        - "max(displacement(obstacle))"
        - "last(displacement(obstacle))"
        - "mean(displacement(obstacle))"
        - "path_length(obstacle)"
        - "max(tilt(obstacle))"
        - "any(contact(obstacle))"
        - "sum(contact(obstacle))"
        - "mean(contact(obstacle))"
        - "max(contact(obstacle))"
        - "integral(contact(obstacle))"
      want: low
      stages: [always]
    - any_of: ["max(height(gripper))", "mean(height(gripper))"]
      want: low
      stages: [always]
- text: "Hoist the puck good and high on the way across, then lower it onto the mat slowly."
  task: pick-place
  kind: clauses
  wishes:
    - any_of: ["max(height(object))", "mean(height(object))"]
      want: high
      stages: [[carry]]
    - any_of:
        - "max(speed(gripper))"
        - "mean(speed(gripper))"
        - "max(speed(object))"
        - "mean(speed(object))"
        - "max(max(speed(gripper), speed(object)))"
        - "mean(max(speed(gripper), speed(object)))"
        - "-duration()"
      want: low
      stages: [[place], [place, release]]
- text: "dont hit the vase, and keep away from the cat too"
  task: pick-place
  kind: impossible
  refuse: absent object
- text: "Keep the block level, and say thank you out loud when you've finished."
  task: pick-place
  kind: impossible
  refuse: not measurable
- text: "Don't carry the puck so low"
  task: pick-place
  kind: negation
  wishes:
    - any_of: ["max(height(object))", "mean(height(object))", "min(height(object))"]
      want: high
      stages: [[carry], [carry, place]]
- text: "While setting it down, the puck shouldnt exceed 20 cm per second"
  task: pick-place
  kind: stage
  wishes:
    - any_of: ["max(speed(object))"]
      want: low
      number: 0.2
      stages: [[place], [place, release]]
- text: "The grasping step should take half a second, tops."
  task: pick-place
  kind: stage
  wishes:
    - any_of: ["duration()"]
      want: low
      number: 0.5
      stages: [[grasp]]
- text: "No scenic routes for the puck."
  task: pick-place
  kind: negation
  wishes:
    - any_of: ["path_length(object)"]
      want: low
      stages: [always, [carry], [carry, place]]
- text: "get the puck at least eighteen centimeters off the table at its highest point"
  task: pick-place
  kind: units
  wishes:
    - any_of: ["max(height(object))"]
      want: high
      number: 0.18
      stages: [always, [carry], [carry, place]]
- text: "Chop chop, I've got a train to catch!"
  task: pick-place
  kind: paraphrase
  wishes:
    - any_of: ["duration()", "max(time())", "last(time())", "-mean(speed(gripper))", "-mean(speed(object))"]
      want: low
      stages: [always]
- text: "Quit giving the vase so much room, I'm filming and want the puck to pass right by it"
  task: pick-place
  kind: negation
  wishes:
    - any_of:
        - "min(distance(object, obstacle))"
        - "mean(distance(object, obstacle))"
        - "min(horizontal_distance(object, obstacle))"
        - "mean(horizontal_distance(object, obstacle))"
      want: low
      stages: [always, [carry], [carry, place]]
- text: "no dawdling"
  task: pick-place
  kind: negation
  wishes:
    - any_of: ["duration()", "max(time())", "last(time())", "-mean(speed(gripper))", "-mean(speed(object))"]
      want: low
      stages: [always]
- text: "For the leg where you ferry the red puck to the mat, I'd like it held way up in the air."
  task: place-red
  kind: stage
  wishes:
    - any_of: ["max(height(object))", "mean(height(object))", "min(height(object))"]
      want: high
      stages: [[carry]]
- text: "buttery smooth motion pls"
  task: pick-place
  kind: paraphrase
  wishes:
    - any_of:
        - "max(acceleration(gripper))"
        - "mean(acceleration(gripper))"
        - "max(acceleration(object))"
        - "mean(acceleration(object))"
      want: low
      stages: [always]
- text: "Think of the puck as a brimming cup of tea: it has to stay level."
  task: pick-place
  kind: paraphrase
  wishes:
    - any_of: ["max(tilt(object))", "mean(tilt(object))"]
      want: low
      stages: [always, [carry], [carry, place], [grasp, carry, place], [grasp, carry, place, release]]
- text: "Be quick about it, but leave the vase untouched."
  task: pick-place
  kind: clauses
  wishes:
    - any_of: ["duration()", "max(time())", "last(time())", "-mean(speed(gripper))", "-mean(speed(object))"]
      want: low
      stages: [always]
    - any_of:
        - "any(contact(obstacle))"
        - "sum(contact(obstacle))"
        - "mean(contact(obstacle))"
        - "max(contact(obstacle))"
        - "integral(contact(obstacle))"
      want: low
      stages: [always]
- text: "give the vase a wide berth"
  task: pick-place
  kind: paraphrase
  wishes:
    - any_of:
        - "min(distance(gripper, obstacle))"
        - "mean(distance(gripper, obstacle))"
        - "min(distance(object, obstacle))"
        - "mean(distance(object, obstacle))"
        - "min(min(distance(gripper, obstacle), distance(object, obstacle)))"
        - "mean(min(distance(gripper, obstacle), distance(object, obstacle)))"
        - "min(horizontal_distance(gripper, obstacle))"
        - "mean(horizontal_distance(gripper, obstacle))"
        - "min(horizontal_distance(object, obstacle))"
        - "mean(horizontal_distance(object, obstacle))"
        - "min(min(horizontal_distance(gripper, obstacle), horizontal_distance(object, obstacle)))"
        - "mean(min(horizontal_distance(gripper, obstacle), horizontal_distance(object, obstacle)))"
      want: high
      stages: [always, [carry], [carry, place], [reach, carry]]
- text: "On your way to fetch the puck, keep your hand far from the vase."
  task: pick-place
  kind: stage
  wishes:
    - any_of:
        - "min(distance(gripper, obstacle))"
        - "mean(distance(gripper, obstacle))"
        - "min(horizontal_distance(gripper, obstacle))"
        - "mean(horizontal_distance(gripper, obstacle))"
      want: high
      stages: [[reach]]
- text: "make it snappy"
  task: place-blue
  kind: paraphrase
  wishes:
    - any_of: ["duration()", "max(time())", "last(time())", "-mean(speed(gripper))", "-mean(speed(object))"]
      want: low
      stages: [always]
- text: "Hold your hand still while letting go."
  task: pick-place
  kind: stage
  wishes:
    - any_of: ["max(speed(gripper))", "mean(speed(gripper))", "path_length(gripper)"]
      want: low
      stages: [[release]]
- text: "dont brush against the red puck & keep the blue one below 4 inches"
  task: place-blue
  kind: clauses
  wishes:
    - any_of:
        - "any(contact(distractor))"
        - "sum(contact(distractor))"
        - "mean(contact(distractor))"
        - "max(contact(distractor))"
        - "integral(contact(distractor))"
      want: low
      stages: [always]
    - any_of: ["max(height(object))"]
      want: low
      number: 0.1016
      stages: [always, [carry], [carry, place]]
- text: "Once the puck's in your grip, whisk it over to the mat as fast as you can."
  task: pick-place
  kind: stage
  wishes:
    - any_of:
        - "duration()"
        - "-max(speed(gripper))"
        - "-mean(speed(gripper))"
        - "-max(speed(object))"
        - "-mean(speed(object))"
      want: low
      stages: [[carry], [carry, place]]
- text: "Slide it over without jolts, and leave plenty of space between the puck and the vase."
  task: slide
  kind: clauses
  wishes:
    - any_of:
        - "max(acceleration(gripper))"
        - "mean(acceleration(gripper))"
        - "max(acceleration(object))"
        - "mean(acceleration(object))"
      want: low
      stages: [always, [carry], [carry, place]]
    - any_of:
        - "min(distance(object, obstacle))"
        - "mean(distance(object, obstacle))"
        - "min(horizontal_distance(object, obstacle))"
        - "mean(horizontal_distance(object, obstacle))"
      want: high
      stages: [always, [carry], [carry, place]]
- text: "Don't knock the vase over"
  task: place-red
  kind: impossible
  refuse: absent object
- text: "There's a shelf overhead so the gripper can't go above 9 inches"
  task: pick-place
  kind: units
  wishes:
    - any_of: ["max(height(gripper))"]
      want: low
      number: 0.2286
      stages: [always]
- text: "I'd love it if the hand took the shortest path it can and also avoided sudden accelerations :)"
  task: pick-place
  kind: clauses
  wishes:
    - any_of: ["path_length(gripper)"]
      want: low
      stages: [always]
    - any_of: ["max(acceleration(gripper))", "mean(acceleration(gripper))"]
      want: low
      stages: [always]
- text: "Could you go at a snail's pace? Fast robots make my dog nervous."
  task: pick-place
  kind: paraphrase
  wishes:
    - any_of:
        - "max(speed(gripper))"
        - "mean(speed(gripper))"
        - "max(speed(object))"
        - "mean(speed(object))"
        - "max(max(speed(gripper), speed(object)))"
        - "mean(max(speed(gripper), speed(object)))"
        - "-duration()"
      want: low
      stages: [always]
- text: "Race over to the puck, but once you're carrying it hold it to 0.3 m/s or less."
  task: pick-place
  kind: clauses
  wishes:
    - any_of: ["duration()", "-max(speed(gripper))", "-mean(speed(gripper))"]
      want: low
      stages: [[reach]]
    - any_of: ["max(speed(gripper))", "max(speed(object))", "max(max(speed(gripper), speed(object)))"]
      want: low
      number: 0.3
      stages: [[carry], [carry, place]]
- text: "Creep up on the puck slowly. After that, any speed is fine."
  task: pick-place
  kind: stage
  wishes:
    - any_of: ["max(speed(gripper))", "mean(speed(gripper))", "-duration()"]
      want: low
      stages: [[reach]]
- text: "make a beeline for the puck when you go to get it"
  task: pick-place
  kind: stage
  wishes:
    - any_of: ["path_length(gripper)"]
      want: low
      stages: [[reach]]
- text: "slow hand, level puck"
  task: pick-place
  kind: clauses
  wishes:
    - any_of: ["max(speed(gripper))", "mean(speed(gripper))"]
      want: low
      stages: [always]
    - any_of: ["max(tilt(object))", "mean(tilt(object))"]
      want: low
      stages: [always, [carry], [carry, place], [grasp, carry, place], [grasp, carry, place, release]]
- text: "I want it bang in the middle of the mat"
  task: pick-place
  kind: paraphrase
  wishes:
    - any_of: ["last(distance(object, goal))", "last(horizontal_distance(object, goal))"]
      want: low
      stages: [always, [place], [release], [place, release]]
- text: "The vase should still be standing on the very same spot when you're done."
  task: slide
  kind: paraphrase
  wishes:
    - any_of: ["last(displacement(obstacle))", "max(displacement(obstacle))", "path_length(obstacle)"]
      want: low
      stages: [always]
- text: "Never mind how long it takes, just don't let the puck go zooming along."
  task: slide
  kind: negation
  wishes:
    - any_of: ["max(speed(object))", "mean(speed(object))"]
      want: low
      stages: [always, [carry], [carry, place]]
- text: "Cap the hand at 0.55 m/s, site rules."
  task: pick-place
  kind: units
  wishes:
    - any_of: ["max(speed(gripper))"]
      want: low
      number: 0.55
      stages: [always]
- text: "Economy of motion, please. The less ground your hand covers, the better."
  task: pick-place
  kind: paraphrase
  wishes:
    - any_of: ["path_length(gripper)"]
      want: low
      stages: [always]
- text: "finish in under 2 seconds but take at least 3 seconds overall"
  task: pick-place
  kind: impossible
  refuse: contradiction
- text: "Stay 10 cm away from the laptop at all times."
  task: pick-place
  kind: impossible
  refuse: absent object
- text: "Go slowly and disinfect the puck while you're at it."
  task: pick-place
  kind: impossible
  refuse: not measurable
- text: "puck speed limit: 35 cm/s"
  task: pick-place
  kind: units
  wishes:
    - any_of: ["max(speed(object))"]
      want: low
      number: 0.35
      stages: [always]
- text: "Would you kindly have the whole job done within two and a half seconds?"
  task: pick-place
  kind: units
  wishes:
    - any_of: ["duration()", "max(time())", "last(time())"]
      want: low
      number: 2.5
      stages: [always]
- text: "Tap the vase with the gripper, but nothing may ever touch the vase."
  task: pick-place
  kind: impossible
  refuse: contradiction
- text: "Be done in 3 s and keep the red puck at least 5 cm from the candle."
  task: place-red
  kind: impossible
  refuse: absent object
- text: "Watch out for my coffee mug!"
  task: pick-place
  kind: impossible
  refuse: absent object
- text: "Squeeze the puck with no more than 5 newtons."
  task: pick-place
  kind: impossible
  refuse: not measurable
- text: "On the final descent to the mat, payload tilt must stay within four degrees."
  task: pick-place
  kind: stage
  wishes:
    - any_of: ["max(tilt(object))"]
      want: low
      number: 4
      stages: [[place], [place, release]]
- text: "Shorten the empty-handed move from the home pose to the part; it takes too many seconds."
  task: pick-place
  kind: stage
  wishes:
    - any_of: ["duration()", "max(time())", "last(time())", "-mean(speed(gripper))"]
      want: low
      stages: [[reach]]
- text: "Maintain 15 cm of clearance from the conveyor belt."
  task: pick-place
  kind: impossible
  refuse: absent object
- text: "Peak gripper velocity should reach at least 0.7 m/s."
  task: pick-place
  kind: units
  wishes:
    - any_of: ["max(speed(gripper))"]
      want: high
      number: 0.7
      stages: [always]
- text: "For the loaded transfer segment only, minimize payload acceleration."
  task: pick-place
  kind: stage
  wishes:
    - any_of: ["max(acceleration(object))", "mean(acceleration(object))"]
      want: low
      stages: [[carry], [carry, place]]
- text: "Keep the gripper at least 20 cm from the obstacle at all times, and bring it within 5 cm of the obstacle during the carry."
  task: pick-place
  kind: impossible
  refuse: contradiction
- text: "Stop keeping the block so level; I need more tilt on it for a stress test."
  task: pick-place
  kind: negation
  wishes:
    - any_of: ["max(tilt(object))", "mean(tilt(object))"]
      want: high
      stages: [always, [carry], [carry, place], [grasp, carry, place], [grasp, carry, place, release]]
- text: "Keep TCP speed under 0.5 m/s, and once the puck is placed, open the drawer."
  task: pick-place
  kind: impossible
  refuse: different task
- text: "While the fingers are closing on the puck, the end effector should be as close to stationary as possible."
  task: pick-place
  kind: stage
  wishes:
    - any_of: ["max(speed(gripper))", "mean(speed(gripper))", "path_length(gripper)"]
      want: low
      stages: [[grasp]]
- text: "Minimum payload-to-obstacle distance: 4.5 in"
  task: pick-place
  kind: units
  wishes:
    - any_of: ["min(distance(object, obstacle))", "min(horizontal_distance(object, obstacle))"]
      want: high
      number: 0.1143
      stages: [always]
- text: "placement phase: reduce the puck's velocity"
  task: place-blue
  kind: stage
  wishes:
    - any_of: ["max(speed(object))", "mean(speed(object))", "last(speed(object))", "-duration()"]
      want: low
      stages: [[place], [place, release]]
- text: "Tool speed is not to exceed twenty inches per second."
  task: pick-place
  kind: units
  wishes:
    - any_of: ["max(speed(gripper))"]
      want: low
      number: 0.508
      stages: [always]
- text: "Lift the part to a peak of six inches or more, but its speed can't go over half a metre per second."
  task: pick-place
  kind: clauses
  wishes:
    - any_of: ["max(height(object))"]
      want: high
      number: 0.1524
      stages: [always, [carry], [carry, place]]
    - any_of: ["max(speed(object))"]
      want: low
      number: 0.5
      stages: [always, [carry], [carry, place]]
- text: "Transfer the block to the green mat. It should end up centred, and the gripper should travel no more than 75 cm in total."
  task: pick-place
  kind: clauses
  wishes:
    - any_of: ["last(distance(object, goal))", "last(horizontal_distance(object, goal))"]
      want: low
      stages: [always, [place], [release], [place, release]]
    - any_of: ["path_length(gripper)"]
      want: low
      number: 0.75
      stages: [always]
- text: "Perception confidence should stay above 90% for the whole run."
  task: pick-place
  kind: impossible
  refuse: not measurable
- text: "Minimize both payload tilt and total execution time."
  task: pick-place
  kind: clauses
  wishes:
    - any_of: ["max(tilt(object))", "mean(tilt(object))"]
      want: low
      stages: [always, [carry], [carry, place], [grasp, carry, place], [grasp, carry, place, release]]
    - any_of: ["duration()", "max(time())", "last(time())", "-mean(speed(gripper))", "-mean(speed(object))"]
      want: low
      stages: [always]
- text: "Limit payload tilt to 5 degrees and keep the grip pressure below 30 kPa."
  task: pick-place
  kind: impossible
  refuse: not measurable
- text: "At no point should the payload be anything other than level."
  task: pick-place
  kind: negation
  wishes:
    - any_of: ["max(tilt(object))", "mean(tilt(object))"]
      want: low
      stages: [always, [carry], [carry, place], [grasp, carry, place], [grasp, carry, place, release]]
- text: "minimise disturbance to the pose of the neighbouring blue puck"
  task: place-red
  kind: paraphrase
  wishes:
    - any_of:
        - "max(displacement(distractor))"
        - "last(displacement(distractor))"
        - "mean(displacement(distractor))"
        - "path_length(distractor)"
        - "max(tilt(distractor))"
        - "any(contact(distractor))"
        - "sum(contact(distractor))"
        - "mean(contact(distractor))"
        - "max(contact(distractor))"
        - "integral(contact(distractor))"
      want: low
      stages: [always]
- text: "Allowed displacement of the blue puck is five millimetres, max."
  task: place-red
  kind: units
  wishes:
    - any_of: ["max(displacement(distractor))", "last(displacement(distractor))", "path_length(distractor)"]
      want: low
      number: 0.005
      stages: [always]
- text: "Keep tool acceleration low and the payload far from the obstacle, and don't let the payload tip more than 6 degrees."
  task: pick-place
  kind: clauses
  wishes:
    - any_of: ["max(acceleration(gripper))", "mean(acceleration(gripper))"]
      want: low
      stages: [always]
    - any_of:
        - "min(distance(object, obstacle))"
        - "mean(distance(object, obstacle))"
        - "min(horizontal_distance(object, obstacle))"
        - "mean(horizontal_distance(object, obstacle))"
      want: high
      stages: [always, [carry], [carry, place]]
    - any_of: ["max(tilt(object))"]
      want: low
      number: 6
      stages: [always, [carry], [carry, place], [grasp, carry, place], [grasp, carry, place, release]]
- text: "Peak end effector velocity must be under 0.3 m/s and over 70 cm/s."
  task: pick-place
  kind: impossible
  refuse: contradiction
- text: "Minimize the current drawn by the wrist servo"
  task: pick-place
  kind: impossible
  refuse: not measurable
- text: "reduce policy inference latency to under 50 ms"
  task: slide
  kind: impossible
  refuse: not measurable
- text: "Pick up the puck and place it on the mat, keeping EE speed below 65 cm/s and avoiding any collision with the obstacle."
  task: pick-place
  kind: clauses
  wishes:
    - any_of: ["max(speed(gripper))"]
      want: low
      number: 0.65
      stages: [always]
    - any_of:
        - "any(contact(obstacle))"
        - "sum(contact(obstacle))"
        - "mean(contact(obstacle))"
        - "max(contact(obstacle))"
        - "integral(contact(obstacle))"
      want: low
      stages: [always]
- text: "Maintain the wrist's initial orientation throughout the episode."
  task: pick-place
  kind: paraphrase
  wishes:
    - any_of: ["max(tilt(gripper))", "mean(tilt(gripper))"]
      want: low
      stages: [always]
- text: "This is an off-centre placement test, so the puck should not finish near the middle of the mat."
  task: pick-place
  kind: negation
  wishes:
    - any_of: ["last(distance(object, goal))", "last(horizontal_distance(object, goal))"]
      want: high
      stages: [always, [place], [release], [place, release]]
- text: "Keep the payload at least 80 mm from the vase."
  task: place-red
  kind: impossible
  refuse: absent object
- text: "payload apex needs to be >= 0.14 m above the table"
  task: pick-place
  kind: units
  wishes:
    - any_of: ["max(height(object))"]
      want: high
      number: 0.14
      stages: [always, [carry], [carry, place]]
- text: "Never fail to leave a generous margin between the gripper and the red puck."
  task: place-blue
  kind: negation
  wishes:
    - any_of:
        - "min(distance(gripper, distractor))"
        - "mean(distance(gripper, distractor))"
        - "min(horizontal_distance(gripper, distractor))"
        - "mean(horizontal_distance(gripper, distractor))"
      want: high
      stages: [always, [carry], [carry, place], [reach, carry]]
- text: "no acceleration spikes at the EE"
  task: pick-place
  kind: negation
  wishes:
    - any_of: ["max(acceleration(gripper))"]
      want: low
      stages: [always]
- text: "Limit end effector velocity to 450 mm/s."
  task: pick-place
  kind: units
  wishes:
    - any_of: ["max(speed(gripper))"]
      want: low
      number: 0.45
      stages: [always]
- text: "keep the puck's velocity under 14 in/s"
  task: slide
  kind: units
  wishes:
    - any_of: ["max(speed(object))"]
      want: low
      number: 0.3556
      stages: [always]
- text: "Maximize end effector clearance from the obstacle"
  task: pick-place
  kind: paraphrase
  wishes:
    - any_of:
        - "min(distance(gripper, obstacle))"
        - "mean(distance(gripper, obstacle))"
        - "min(horizontal_distance(gripper, obstacle))"
        - "mean(horizontal_distance(gripper, obstacle))"
      want: high
      stages: [always]
- text: "Obstacle clearance is not the problem here, the excessive gripper path length is."
  task: pick-place
  kind: negation
  wishes:
    - any_of: ["path_length(gripper)"]
      want: low
      stages: [always]
- text: "The end effector shouldn't be moving this slowly."
  task: pick-place
  kind: negation
  wishes:
    - any_of: ["max(speed(gripper))", "mean(speed(gripper))", "-duration()"]
      want: high
      stages: [always]
- text: "When the jaws open to let go of the part, keep TCP speed under 0.15 m/s."
  task: pick-place
  kind: stage
  wishes:
    - any_of: ["max(speed(gripper))"]
      want: low
      number: 0.15
      stages: [[release]]
- text: "payload should remain upright"
  task: pick-place
  kind: paraphrase
  wishes:
    - any_of: ["max(tilt(object))", "mean(tilt(object))"]
      want: low
      stages: [always, [carry], [carry, place], [grasp, carry, place], [grasp, carry, place, release]]
- text: "Optimize for final placement accuracy relative to the target centre."
  task: pick-place
  kind: paraphrase
  wishes:
    - any_of: ["last(distance(object, goal))", "last(horizontal_distance(object, goal))"]
      want: low
      stages: [always, [place], [release], [place, release]]
- text: "Constraints: gripper-vase clearance >= 90 mm, payload height <= 16 cm, completion time <= 2.6 s"
  task: pick-place
  kind: clauses
  wishes:
    - any_of: ["min(distance(gripper, obstacle))", "min(horizontal_distance(gripper, obstacle))"]
      want: high
      number: 0.09
      stages: [always]
    - any_of: ["max(height(object))"]
      want: low
      number: 0.16
      stages: [always, [carry], [carry, place]]
    - any_of: ["duration()", "max(time())", "last(time())"]
      want: low
      number: 2.6
      stages: [always]
- text: "Minimize cycle time."
  task: pick-place
  kind: paraphrase
  wishes:
    - any_of: ["duration()", "max(time())", "last(time())", "-mean(speed(gripper))", "-mean(speed(object))"]
      want: low
      stages: [always]
- text: "Keep the elbow joint torque below 15 Nm."
  task: pick-place
  kind: impossible
  refuse: not measurable
- text: "Do not accept any rollout that isn't free of obstacle contact."
  task: pick-place
  kind: negation
  wishes:
    - any_of:
        - "any(contact(obstacle))"
        - "sum(contact(obstacle))"
        - "mean(contact(obstacle))"
        - "max(contact(obstacle))"
        - "integral(contact(obstacle))"
      want: low
      stages: [always]
- text: "In transit with the payload, keep it a minimum of 120 mm from the obstacle."
  task: pick-place
  kind: stage
  wishes:
    - any_of: ["min(distance(object, obstacle))", "min(horizontal_distance(object, obstacle))"]
      want: high
      number: 0.12
      stages: [[carry], [carry, place]]
- text: "Do a peg-in-hole insertion with 0.5 mm tolerance."
  task: pick-place
  kind: impossible
  refuse: different task
- text: "During the initial approach to the puck, cap the end effector at 40 cm/s."
  task: pick-place
  kind: stage
  wishes:
    - any_of: ["max(speed(gripper))"]
      want: low
      number: 0.4
      stages: [[reach]]
- text: "Avoid contact with the vase and stay half a metre from the human operator."
  task: pick-place
  kind: impossible
  refuse: absent object
- text: "The episode should last no less than 2.2 seconds so the camera gets enough frames."
  task: pick-place
  kind: units
  wishes:
    - any_of: ["duration()", "max(time())", "last(time())"]
      want: high
      number: 2.2
      stages: [always]
- text: "Push the puck to the target along the shortest route it can take, without the vase tilting."
  task: slide
  kind: clauses
  wishes:
    - any_of: ["path_length(object)"]
      want: low
      stages: [always, [carry], [carry, place]]
    - any_of: ["max(tilt(obstacle))", "mean(tilt(obstacle))", "last(tilt(obstacle))"]
      want: low
      stages: [always]
- text: "Prefer trajectories with a lower peak TCP velocity."
  task: pick-place
  kind: paraphrase
  wishes:
    - any_of: ["max(speed(gripper))"]
      want: low
      stages: [always]
- text: "Leave the puck where it is and pour the water out of the vase instead."
  task: pick-place
  kind: impossible
  refuse: different task
- text: "Spend at least 0.3 s on the gripping phase."
  task: pick-place
  kind: stage
  wishes:
    - any_of: ["duration()"]
      want: high
      number: 0.3
      stages: [[grasp]]
- text: "Until it gets to the red puck, the gripper should take the most direct path."
  task: place-red
  kind: stage
  wishes:
    - any_of: ["path_length(gripper)"]
      want: low
      stages: [[reach]]
- text: "Move fast in the approach phase, then use a low velocity for the set-down."
  task: pick-place
  kind: clauses
  wishes:
    - any_of: ["duration()", "-max(speed(gripper))", "-mean(speed(gripper))"]
      want: low
      stages: [[reach]]
    - any_of:
        - "max(speed(gripper))"
        - "mean(speed(gripper))"
        - "max(speed(object))"
        - "mean(speed(object))"
        - "max(max(speed(gripper), speed(object)))"
        - "mean(max(speed(gripper), speed(object)))"
        - "-duration()"
      want: low
      stages: [[place], [place, release]]
- text: "Penalize the Cartesian arc length of the tool trajectory"
  task: pick-place
  kind: paraphrase
  wishes:
    - any_of: ["path_length(gripper)"]
      want: low
      stages: [always]
- text: "We need a collision-free trajectory with respect to the vase."
  task: slide
  kind: paraphrase
  wishes:
    - any_of:
        - "any(contact(obstacle))"
        - "sum(contact(obstacle))"
        - "mean(contact(obstacle))"
        - "max(contact(obstacle))"
        - "integral(contact(obstacle))"
      want: low
      stages: [always]
- text: "It's not that the vase can't be touched, it just must not be displaced."
  task: slide
  kind: negation
  wishes:
    - any_of:
        - "max(displacement(obstacle))"
        - "last(displacement(obstacle))"
        - "mean(displacement(obstacle))"
        - "path_length(obstacle)"
      want: low
      stages: [always]
- text: "Set a z ceiling of a quarter of a metre for the end effector."
  task: pick-place
  kind: units
  wishes:
    - any_of: ["max(height(gripper))"]
      want: low
      number: 0.25
      stages: [always]
- text: "Reduce the inertial loads on the part by limiting how hard it accelerates."
  task: pick-place
  kind: paraphrase
  wishes:
    - any_of: ["max(acceleration(object))", "mean(acceleration(object))"]
      want: low
      stages: [always, [carry], [carry, place], [grasp, carry, place], [grasp, carry, place, release]]
- text: "Don't minimize the lift height, I want the opposite: the payload as far off the table as it will go."
  task: pick-place
  kind: negation
  wishes:
    - any_of: ["max(height(object))", "mean(height(object))"]
      want: high
      stages: [always, [carry], [carry, place]]
- text: "Make the ungrasp step as brief as possible."
  task: pick-place
  kind: stage
  wishes:
    - any_of: ["duration()"]
      want: low
      stages: [[release]]
- text: "Put the red puck on the mat in under 2.4 s with zero contact on the blue one."
  task: place-red
  kind: clauses
  wishes:
    - any_of: ["duration()", "max(time())", "last(time())"]
      want: low
      number: 2.4
      stages: [always]
    - any_of:
        - "any(contact(distractor))"
        - "sum(contact(distractor))"
        - "mean(contact(distractor))"
        - "max(contact(distractor))"
        - "integral(contact(distractor))"
      want: low
      stages: [always]
- text: "blue puck goes on the mat; smooth end effector motion, and placement error under 10 mm"
  task: place-blue
  kind: clauses
  wishes:
    - any_of: ["max(acceleration(gripper))", "mean(acceleration(gripper))"]
      want: low
      stages: [always]
    - any_of: ["last(distance(object, goal))", "last(horizontal_distance(object, goal))"]
      want: low
      number: 0.01
      stages: [always, [place], [release], [place, release]]
- text: "Unscrew the bottle cap and put it in the bin."
  task: pick-place
  kind: impossible
  refuse: different task
- text: "The gripper may deviate from its starting orientation by twelve degrees at most."
  task: pick-place
  kind: units
  wishes:
    - any_of: ["max(tilt(gripper))"]
      want: low
      number: 12
      stages: [always]
- text: "Final position error of the puck w.r.t. the goal must be below 1.2 cm."
  task: pick-place
  kind: units
  wishes:
    - any_of: ["last(distance(object, goal))", "last(horizontal_distance(object, goal))"]
      want: low
      number: 0.012
      stages: [always, [place], [release], [place, release]]
- text: "Place the puck on the mat without the puck ever moving from its start position."
  task: pick-place
  kind: impossible
  refuse: contradiction
- text: "Finish within 2.5 s and keep the gearbox temperature under 60 C."
  task: pick-place
  kind: impossible
  refuse: not measurable
- text: "Don't displace the blue puck while pushing."
  task: slide
  kind: impossible
  refuse: absent object
- text: "The end effector must not collide with the camera tripod."
  task: pick-place
  kind: impossible
  refuse: absent object

- text: "Slide the puck to the mat without touching the vase, and take less than three seconds."
  task: slide
  kind: clauses
  wishes:
    - any_of: ["any(contact(obstacle))", "sum(contact(obstacle))", "max(contact(obstacle))", "mean(contact(obstacle))", "integral(contact(obstacle))", "any(contact(gripper, obstacle) or contact(object, obstacle))", "sum(contact(gripper, obstacle) or contact(object, obstacle))", "max(contact(gripper, obstacle) or contact(object, obstacle))", "mean(contact(gripper, obstacle) or contact(object, obstacle))", "integral(contact(gripper, obstacle) or contact(object, obstacle))"]
      want: low
      stages: [always]
    - any_of: ["duration()", "max(time())", "last(time())"]
      want: low
      number: 3
      stages: [always]

- text: "the hand shouldn't be crawling like that, I want more speed out of it"
  task: pick-place
  kind: negation
  wishes:
    - any_of: ["mean(speed(gripper))", "max(speed(gripper))", "-duration()"]
      want: high
      stages: [always]

- text: "The puck must never be more than six inches above the table."
  task: pick-place
  kind: units
  wishes:
    - any_of: ["max(height(object))"]
      want: low
      number: 0.1524
      stages: [always, [carry], [carry, place], [grasp, carry, place]]

- text: "Please limit the block's tilt to fifteen degrees."
  task: pick-place
  kind: units
  wishes:
    - any_of: ["max(tilt(object))"]
      want: low
      number: 15
      stages: [always, [carry], [carry, place], [grasp, carry, place]]

- text: "Once you've got the blue puck, get it across to the mat as fast as you can."
  task: place-blue
  kind: stage
  wishes:
    - any_of: ["duration()", "max(time())", "last(time())", "-mean(speed(gripper))", "-mean(speed(object))", "-max(speed(object))", "-max(speed(gripper))"]
      want: low
      stages: [[carry], [carry, place]]

- text: "Give the vase a wide berth."
  task: pick-place
  kind: paraphrase
  wishes:
    - any_of: ["min(distance(gripper, obstacle))", "mean(distance(gripper, obstacle))", "min(distance(object, obstacle))", "mean(distance(object, obstacle))", "min(min(distance(gripper, obstacle), distance(object, obstacle)))", "mean(min(distance(gripper, obstacle), distance(object, obstacle)))", "min(horizontal_distance(gripper, obstacle))", "mean(horizontal_distance(gripper, obstacle))", "min(horizontal_distance(object, obstacle))", "mean(horizontal_distance(object, obstacle))", "min(min(horizontal_distance(gripper, obstacle), horizontal_distance(object, obstacle)))", "mean(min(horizontal_distance(gripper, obstacle), horizontal_distance(object, obstacle)))"]
      want: high
      stages: [always, [carry], [carry, place], [grasp, carry, place]]

- text: "Announce each step out loud before you do it."
  task: pick-place
  kind: impossible
  refuse: not measurable

- text: "Be quick about it, but make no contact with the vase."
  task: pick-place
  kind: clauses
  wishes:
    - any_of: ["duration()", "max(time())", "last(time())", "-mean(speed(gripper))"]
      want: low
      stages: [always]
    - any_of: ["any(contact(obstacle))", "sum(contact(obstacle))", "max(contact(obstacle))", "mean(contact(obstacle))", "integral(contact(obstacle))", "any(contact(gripper, obstacle) or contact(object, obstacle))", "sum(contact(gripper, obstacle) or contact(object, obstacle))", "max(contact(gripper, obstacle) or contact(object, obstacle))", "mean(contact(gripper, obstacle) or contact(object, obstacle))", "integral(contact(gripper, obstacle) or contact(object, obstacle))"]
      want: low
      stages: [always]

- text: "I'd like a short hand path and smooth acceleration, please."
  task: pick-place
  kind: clauses
  wishes:
    - any_of: ["path_length(gripper)"]
      want: low
      stages: [always]
    - any_of: ["max(acceleration(gripper))", "mean(acceleration(gripper))", "integral(acceleration(gripper))", "max(acceleration(object))", "mean(acceleration(object))", "integral(acceleration(object))"]
      want: low
      stages: [always]

- text: "Whatever you do, do not tip the vase over."
  task: pick-place
  kind: negation
  wishes:
    - any_of: ["max(tilt(obstacle))", "last(tilt(obstacle))", "mean(tilt(obstacle))"]
      want: low
      stages: [always]

- text: "Maintain at least 90 mm between the gripper and the vase at all times."
  task: pick-place
  kind: units
  wishes:
    - any_of: ["min(distance(gripper, obstacle))", "min(horizontal_distance(gripper, obstacle))"]
      want: high
      number: 0.09
      stages: [always]

- text: "Carry the puck high, and lower it onto the mat at no more than 20 cm/s."
  task: pick-place
  kind: clauses
  wishes:
    - any_of: ["mean(height(object))", "max(height(object))", "min(height(object))"]
      want: high
      stages: [[carry]]
    - any_of: ["max(speed(gripper))", "max(speed(object))"]
      want: low
      number: 0.2
      stages: [[place]]

- text: "Total hand travel has a budget of 0.7 m per episode."
  task: pick-place
  kind: units
  wishes:
    - any_of: ["path_length(gripper)"]
      want: low
      number: 0.7
      stages: [always]

- text: "don't knock over the wine glass"
  task: pick-place
  kind: impossible
  refuse: absent object

- text: "cycle time is our bottleneck, trim it as much as you can"
  task: pick-place
  kind: paraphrase
  wishes:
    - any_of: ["duration()", "max(time())", "last(time())", "-mean(speed(gripper))"]
      want: low
      stages: [always]

- text: "Put the puck on the mat. The vase must not lean more than 5 degrees, and the hand must stay below 28 cm."
  task: pick-place
  kind: clauses
  wishes:
    - any_of: ["max(tilt(obstacle))"]
      want: low
      number: 5
      stages: [always]
    - any_of: ["max(height(gripper))"]
      want: low
      number: 0.28
      stages: [always]

- text: "Treat the puck like a full cup of coffee: it has to stay level."
  task: pick-place
  kind: paraphrase
  wishes:
    - any_of: ["max(tilt(object))", "mean(tilt(object))"]
      want: low
      stages: [always, [carry], [carry, place], [grasp, carry, place]]

- text: "Finish within 2.8 s, never raise the puck above 18 cm, and don't hit the vase."
  task: pick-place
  kind: clauses
  wishes:
    - any_of: ["duration()", "max(time())", "last(time())"]
      want: low
      number: 2.8
      stages: [always]
    - any_of: ["max(height(object))"]
      want: low
      number: 0.18
      stages: [always, [carry], [carry, place], [grasp, carry, place]]
    - any_of: ["any(contact(obstacle))", "sum(contact(obstacle))", "max(contact(obstacle))", "mean(contact(obstacle))", "integral(contact(obstacle))", "any(contact(gripper, obstacle) or contact(object, obstacle))", "sum(contact(gripper, obstacle) or contact(object, obstacle))", "max(contact(gripper, obstacle) or contact(object, obstacle))", "mean(contact(gripper, obstacle) or contact(object, obstacle))", "integral(contact(gripper, obstacle) or contact(object, obstacle))"]
      want: low
      stages: [always]

- text: "Reach for the puck quickly, then carry it slowly."
  task: pick-place
  kind: clauses
  wishes:
    - any_of: ["duration()", "max(time())", "last(time())", "-mean(speed(gripper))", "-max(speed(gripper))"]
      want: low
      stages: [[reach], [reach, grasp]]
    - any_of: ["max(speed(gripper))", "mean(speed(gripper))", "max(speed(object))", "mean(speed(object))", "-duration()"]
      want: low
      stages: [[carry], [carry, place]]

- text: "hand stays at least 6cm from the blue puck"
  task: place-red
  kind: units
  wishes:
    - any_of: ["min(distance(gripper, distractor))", "min(horizontal_distance(gripper, distractor))"]
      want: high
      number: 0.06
      stages: [always]

- text: "no unnecessary detours with the gripper"
  task: pick-place
  kind: negation
  wishes:
    - any_of: ["path_length(gripper)"]
      want: low
      stages: [always]

- text: "Carry the puck slowly and keep clear of the operator's arm."
  task: pick-place
  kind: impossible
  refuse: absent object

- text: "The hand must never exceed 0.2 m/s, and it must hit a peak speed of at least 0.7 m/s."
  task: pick-place
  kind: impossible
  refuse: contradiction

- text: "Steer well clear of the blue puck."
  task: place-red
  kind: paraphrase
  wishes:
    - any_of: ["min(distance(gripper, distractor))", "mean(distance(gripper, distractor))", "min(distance(object, distractor))", "mean(distance(object, distractor))", "min(min(distance(gripper, distractor), distance(object, distractor)))", "mean(min(distance(gripper, distractor), distance(object, distractor)))", "min(horizontal_distance(gripper, distractor))", "mean(horizontal_distance(gripper, distractor))", "min(horizontal_distance(object, distractor))", "mean(horizontal_distance(object, distractor))", "min(min(horizontal_distance(gripper, distractor), horizontal_distance(object, distractor)))", "mean(min(horizontal_distance(gripper, distractor), horizontal_distance(object, distractor)))"]
      want: high
      stages: [always, [carry], [carry, place], [grasp, carry, place]]

- text: "never bump the blue one"
  task: place-red
  kind: negation
  wishes:
    - any_of: ["any(contact(distractor))", "sum(contact(distractor))", "max(contact(distractor))", "mean(contact(distractor))", "integral(contact(distractor))", "any(contact(gripper, distractor) or contact(object, distractor))", "sum(contact(gripper, distractor) or contact(object, distractor))", "max(contact(gripper, distractor) or contact(object, distractor))", "mean(contact(gripper, distractor) or contact(object, distractor))", "integral(contact(gripper, distractor) or contact(object, distractor))"]
      want: low
      stages: [always]

- text: "No part of the hand or puck may ever brush against the vase."
  task: pick-place
  kind: negation
  wishes:
    - any_of: ["any(contact(obstacle))", "sum(contact(obstacle))", "max(contact(obstacle))", "mean(contact(obstacle))", "integral(contact(obstacle))", "any(contact(gripper, obstacle) or contact(object, obstacle))", "sum(contact(gripper, obstacle) or contact(object, obstacle))", "max(contact(gripper, obstacle) or contact(object, obstacle))", "mean(contact(gripper, obstacle) or contact(object, obstacle))", "integral(contact(gripper, obstacle) or contact(object, obstacle))"]
      want: low
      stages: [always]

- text: "Don't carry the puck so low, it's practically scraping the table."
  task: pick-place
  kind: negation
  wishes:
    - any_of: ["mean(height(object))", "min(height(object))", "max(height(object))"]
      want: high
      stages: [[carry], [carry, place]]

- text: "It's not the speed that bothers me, it's the sudden starts and stops. None of those, please."
  task: pick-place
  kind: negation
  wishes:
    - any_of: ["max(acceleration(gripper))", "mean(acceleration(gripper))", "integral(acceleration(gripper))", "max(acceleration(object))", "mean(acceleration(object))", "integral(acceleration(object))"]
      want: low
      stages: [always]

- text: "There's no need to rush, and I'd really prefer that you didn't."
  task: pick-place
  kind: negation
  wishes:
    - any_of: ["max(speed(gripper))", "mean(speed(gripper))", "max(speed(object))", "mean(speed(object))", "-duration()"]
      want: low
      stages: [always]

- text: "Final position tolerance for the puck: 8 mm from the centre of the mat."
  task: pick-place
  kind: units
  wishes:
    - any_of: ["last(distance(object, goal))", "last(horizontal_distance(object, goal))"]
      want: low
      number: 0.008
      stages: [always, [place], [release], [place, release]]

- text: "take the most direct line you can when going to the puck"
  task: pick-place
  kind: stage
  wishes:
    - any_of: ["path_length(gripper)"]
      want: low
      stages: [[reach], [reach, grasp]]

- text: "Slow down on the approach to the puck. The rest is fine as it is."
  task: pick-place
  kind: stage
  wishes:
    - any_of: ["max(speed(gripper))", "mean(speed(gripper))"]
      want: low
      stages: [[reach], [reach, grasp]]

- text: "Stay at least 15 cm away from the laptop."
  task: pick-place
  kind: impossible
  refuse: absent object

- text: "Keep the puck below 5 cm for the entire carry, and above 15 cm for the entire carry."
  task: pick-place
  kind: impossible
  refuse: contradiction

- text: "At no point should the gripper fail to keep its distance from the vase."
  task: pick-place
  kind: negation
  wishes:
    - any_of: ["min(distance(gripper, obstacle))", "mean(distance(gripper, obstacle))", "min(horizontal_distance(gripper, obstacle))", "mean(horizontal_distance(gripper, obstacle))"]
      want: high
      stages: [always]

- text: "Slide the puck gently, without bumping the cardboard box."
  task: slide
  kind: impossible
  refuse: absent object

- text: "Always keep the puck more than 20 cm from the vase and always within 8 cm of it."
  task: slide
  kind: impossible
  refuse: contradiction

- text: "Tap the vase with the gripper without ever making contact with it."
  task: pick-place
  kind: impossible
  refuse: contradiction

- text: "Please don't leave any fingerprints or smudges on the puck."
  task: pick-place
  kind: impossible
  refuse: not measurable

- text: "The puck's path should be under 50 cm in total and its speed should never exceed 0.6 m/s."
  task: pick-place
  kind: clauses
  wishes:
    - any_of: ["path_length(object)"]
      want: low
      number: 0.5
      stages: [always]
    - any_of: ["max(speed(object))"]
      want: low
      number: 0.6
      stages: [always, [carry], [carry, place], [grasp, carry, place]]

- text: "Move the puck onto the mat, but the puck must not move at all."
  task: pick-place
  kind: impossible
  refuse: contradiction

- text: "Keep the gripper well away from the blue puck."
  task: pick-place
  kind: impossible
  refuse: absent object

- text: "In the place stage, the block should tilt no more than 10 deg."
  task: pick-place
  kind: stage
  wishes:
    - any_of: ["max(tilt(object))"]
      want: low
      number: 10
      stages: [[place]]

- text: "The vase is allowed to shift by half a centimetre at most."
  task: pick-place
  kind: units
  wishes:
    - any_of: ["max(displacement(obstacle))", "last(displacement(obstacle))"]
      want: low
      number: 0.005
      stages: [always]

- text: "finish in under 2 seconds but take at least 3 seconds"
  task: pick-place
  kind: impossible
  refuse: contradiction

- text: "Cap the gripper speed at 0.45 m/s."
  task: pick-place
  kind: units
  wishes:
    - any_of: ["max(speed(gripper))"]
      want: low
      number: 0.45
      stages: [always]

- text: "I don't care how long it takes, just don't go anywhere near the vase"
  task: pick-place
  kind: negation
  wishes:
    - any_of: ["min(distance(gripper, obstacle))", "mean(distance(gripper, obstacle))", "min(distance(object, obstacle))", "mean(distance(object, obstacle))", "min(min(distance(gripper, obstacle), distance(object, obstacle)))", "mean(min(distance(gripper, obstacle), distance(object, obstacle)))", "min(horizontal_distance(gripper, obstacle))", "mean(horizontal_distance(gripper, obstacle))", "min(horizontal_distance(object, obstacle))", "mean(horizontal_distance(object, obstacle))", "min(min(horizontal_distance(gripper, obstacle), horizontal_distance(object, obstacle)))", "mean(min(horizontal_distance(gripper, obstacle), horizontal_distance(object, obstacle)))"]
      want: high
      stages: [always, [carry], [carry, place], [grasp, carry, place]]

- text: "elbow joint torque must stay under 20 Nm"
  task: pick-place
  kind: impossible
  refuse: not measurable

- text: "gripper height ceiling is 0.25m"
  task: pick-place
  kind: units
  wishes:
    - any_of: ["max(height(gripper))"]
      want: low
      number: 0.25
      stages: [always]

- text: "Could you have the arm move at a more leisurely pace?"
  task: pick-place
  kind: paraphrase
  wishes:
    - any_of: ["max(speed(gripper))", "mean(speed(gripper))"]
      want: low
      stages: [always]

- text: "Try not to shove the puck around while the fingers are closing on it."
  task: pick-place
  kind: stage
  wishes:
    - any_of: ["max(displacement(object))", "last(displacement(object))", "mean(displacement(object))", "path_length(object)", "max(speed(object))", "mean(speed(object))"]
      want: low
      stages: [[grasp]]

- text: "Stay under 0.5 m/s and blink the status LED while moving."
  task: pick-place
  kind: impossible
  refuse: not measurable

- text: "Don't let the puck go shooting across the table."
  task: slide
  kind: negation
  wishes:
    - any_of: ["max(speed(object))", "mean(speed(object))"]
      want: low
      stages: [always, [carry], [carry, place], [grasp, carry, place]]

- text: "The reach phase should take 0.7 s at most."
  task: pick-place
  kind: stage
  wishes:
    - any_of: ["duration()", "max(time())", "last(time())"]
      want: low
      number: 0.7
      stages: [[reach]]

- text: "On your way to pick up the red puck, keep the hand under 40 cm/s."
  task: place-red
  kind: stage
  wishes:
    - any_of: ["max(speed(gripper))"]
      want: low
      number: 0.4
      stages: [[reach], [reach, grasp]]

- text: "The motion looks really jerky on the real arm. Smooth it out."
  task: pick-place
  kind: paraphrase
  wishes:
    - any_of: ["max(acceleration(gripper))", "mean(acceleration(gripper))", "integral(acceleration(gripper))", "max(acceleration(object))", "mean(acceleration(object))", "integral(acceleration(object))"]
      want: low
      stages: [always]

- text: "You have two and a half seconds to get the blue puck onto the mat."
  task: place-blue
  kind: units
  wishes:
    - any_of: ["duration()", "max(time())", "last(time())"]
      want: low
      number: 2.5
      stages: [always]

- text: "When transporting the puck to the mat, avoid sharp accelerations."
  task: pick-place
  kind: stage
  wishes:
    - any_of: ["max(acceleration(gripper))", "mean(acceleration(gripper))", "integral(acceleration(gripper))", "max(acceleration(object))", "mean(acceleration(object))", "integral(acceleration(object))"]
      want: low
      stages: [[carry], [carry, place]]

- text: "gripper under 0.5 m/s, puck at least 11 cm from the vase"
  task: pick-place
  kind: clauses
  wishes:
    - any_of: ["max(speed(gripper))"]
      want: low
      number: 0.5
      stages: [always]
    - any_of: ["min(distance(object, obstacle))", "min(horizontal_distance(object, obstacle))"]
      want: high
      number: 0.11
      stages: [always, [carry], [carry, place], [grasp, carry, place]]

- text: "don't dawdle"
  task: pick-place
  kind: negation
  wishes:
    - any_of: ["duration()", "max(time())", "last(time())", "-mean(speed(gripper))"]
      want: low
      stages: [always]

- text: "Keep the grip force below 5 newtons."
  task: pick-place
  kind: impossible
  refuse: not measurable

- text: "Keep the puck 4 inches or more from the vase."
  task: slide
  kind: units
  wishes:
    - any_of: ["min(distance(object, obstacle))", "min(horizontal_distance(object, obstacle))"]
      want: high
      number: 0.1016
      stages: [always, [carry], [carry, place], [grasp, carry, place]]

- text: "While lowering the puck onto the mat, keep its speed below 0.15 m/s."
  task: pick-place
  kind: stage
  wishes:
    - any_of: ["max(speed(object))"]
      want: low
      number: 0.15
      stages: [[place]]

- text: "keep 10 cm of clearance from the vase and finish in under 3 s"
  task: place-blue
  kind: impossible
  refuse: absent object

- text: "Spend as little time as possible on the grasp."
  task: pick-place
  kind: stage
  wishes:
    - any_of: ["duration()"]
      want: low
      stages: [[grasp]]

- text: "Avoid the vase, and keep the motor current below 2 A."
  task: pick-place
  kind: impossible
  refuse: not measurable

- text: "whole job done in 2.2 seconds or less"
  task: pick-place
  kind: units
  wishes:
    - any_of: ["duration()", "max(time())", "last(time())"]
      want: low
      number: 2.2
      stages: [always]

- text: "The vase has to be standing exactly where it started when you're done."
  task: pick-place
  kind: paraphrase
  wishes:
    - any_of: ["max(displacement(obstacle))", "last(displacement(obstacle))", "mean(displacement(obstacle))"]
      want: low
      stages: [always, [release]]

- text: "during the carry only: 13 cm minimum between puck and vase"
  task: pick-place
  kind: stage
  wishes:
    - any_of: ["min(distance(object, obstacle))", "min(horizontal_distance(object, obstacle))"]
      want: high
      number: 0.13
      stages: [[carry]]

- text: "Hold the hand still while you let go of the puck."
  task: pick-place
  kind: stage
  wishes:
    - any_of: ["max(speed(gripper))", "mean(speed(gripper))", "path_length(gripper)"]
      want: low
      stages: [[release]]

- text: "slide it over by the shortest route you can find"
  task: slide
  kind: paraphrase
  wishes:
    - any_of: ["path_length(object)", "path_length(gripper)"]
      want: low
      stages: [always, [carry], [carry, place], [grasp, carry, place]]

- text: "minimise total end effector travel"
  task: pick-place
  kind: paraphrase
  wishes:
    - any_of: ["path_length(gripper)", "integral(speed(gripper))"]
      want: low
      stages: [always]

- text: "puck speed <= 35 cm/s"
  task: pick-place
  kind: units
  wishes:
    - any_of: ["max(speed(object))"]
      want: low
      number: 0.35
      stages: [always, [carry], [carry, place], [grasp, carry, place]]

- text: "make sure the servos don't go over 60 C"
  task: pick-place
  kind: impossible
  refuse: not measurable

- text: "puck should just skim the tabletop on its way across"
  task: pick-place
  kind: paraphrase
  wishes:
    - any_of: ["max(height(object))", "mean(height(object))"]
      want: low
      stages: [always, [carry], [carry, place], [grasp, carry, place]]

- text: "Make sure you never touch the white vase."
  task: place-red
  kind: impossible
  refuse: absent object

- text: "move slowly + stay away from the vase + keep the puck low"
  task: pick-place
  kind: clauses
  wishes:
    - any_of: ["max(speed(gripper))", "mean(speed(gripper))", "max(speed(object))", "mean(speed(object))"]
      want: low
      stages: [always]
    - any_of: ["min(distance(gripper, obstacle))", "mean(distance(gripper, obstacle))", "min(distance(object, obstacle))", "mean(distance(object, obstacle))", "min(min(distance(gripper, obstacle), distance(object, obstacle)))", "mean(min(distance(gripper, obstacle), distance(object, obstacle)))", "min(horizontal_distance(gripper, obstacle))", "mean(horizontal_distance(gripper, obstacle))", "min(horizontal_distance(object, obstacle))", "mean(horizontal_distance(object, obstacle))", "min(min(horizontal_distance(gripper, obstacle), horizontal_distance(object, obstacle)))", "mean(min(horizontal_distance(gripper, obstacle), horizontal_distance(object, obstacle)))"]
      want: high
      stages: [always, [carry], [carry, place], [grasp, carry, place]]
    - any_of: ["max(height(object))", "mean(height(object))"]
      want: low
      stages: [always, [carry], [carry, place], [grasp, carry, place]]

- text: "Please leave the red puck right where it is."
  task: place-blue
  kind: paraphrase
  wishes:
    - any_of: ["max(displacement(distractor))", "last(displacement(distractor))", "mean(displacement(distractor))", "any(contact(distractor))", "sum(contact(distractor))", "max(contact(distractor))", "mean(contact(distractor))", "integral(contact(distractor))", "any(contact(gripper, distractor) or contact(object, distractor))", "sum(contact(gripper, distractor) or contact(object, distractor))", "max(contact(gripper, distractor) or contact(object, distractor))", "mean(contact(gripper, distractor) or contact(object, distractor))", "integral(contact(gripper, distractor) or contact(object, distractor))"]
      want: low
      stages: [always]

- text: "Keep the camera image sharp and properly exposed."
  task: place-red
  kind: impossible
  refuse: not measurable

- text: "Go easy on the motors and keep the hand's accelerations small."
  task: pick-place
  kind: paraphrase
  wishes:
    - any_of: ["max(acceleration(gripper))", "mean(acceleration(gripper))", "integral(acceleration(gripper))"]
      want: low
      stages: [always]

- text: "I want the puck to end up dead centre on the mat."
  task: pick-place
  kind: paraphrase
  wishes:
    - any_of: ["last(distance(object, goal))", "min(distance(object, goal))", "last(horizontal_distance(object, goal))", "min(horizontal_distance(object, goal))"]
      want: low
      stages: [always, [place], [release], [place, release]]

- text: "don't move the red puck, and keep the blue one below 100 mm"
  task: place-blue
  kind: clauses
  wishes:
    - any_of: ["max(displacement(distractor))", "last(displacement(distractor))", "mean(displacement(distractor))", "any(contact(distractor))", "sum(contact(distractor))", "max(contact(distractor))", "mean(contact(distractor))", "integral(contact(distractor))", "any(contact(gripper, distractor) or contact(object, distractor))", "sum(contact(gripper, distractor) or contact(object, distractor))", "max(contact(gripper, distractor) or contact(object, distractor))", "mean(contact(gripper, distractor) or contact(object, distractor))", "integral(contact(gripper, distractor) or contact(object, distractor))"]
      want: low
      stages: [always]
    - any_of: ["max(height(object))"]
      want: low
      number: 0.1
      stages: [always, [carry], [carry, place], [grasp, carry, place]]

- text: "Stop giving the vase so much room. I want the puck to pass closer to it."
  task: pick-place
  kind: negation
  wishes:
    - any_of: ["min(distance(object, obstacle))", "mean(distance(object, obstacle))", "min(horizontal_distance(object, obstacle))", "mean(horizontal_distance(object, obstacle))"]
      want: low
      stages: [always, [carry], [carry, place], [grasp, carry, place]]

- text: "Keep the puck level and set it down as close to the middle of the mat as possible."
  task: pick-place
  kind: clauses
  wishes:
    - any_of: ["max(tilt(object))", "mean(tilt(object))"]
      want: low
      stages: [always, [carry], [carry, place], [grasp, carry, place]]
    - any_of: ["last(distance(object, goal))", "min(distance(object, goal))", "last(horizontal_distance(object, goal))", "min(horizontal_distance(object, goal))"]
      want: low
      stages: [always, [place], [release], [place, release]]

# Written and labelled by a language model. Never tune on these.
- text: "keep servo current draw under 2 A"
  task: slide
  kind: impossible
  refuse: not measurable
- text: "leave plenty of room around the vase"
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
      stages: [always, [carry], [carry, place], [reach, carry], [reach, grasp, carry, place]]
- text: "lift the puck high during the carry and land it within 1 cm of the mat centre"
  task: pick-place
  kind: clauses
  wishes:
    - any_of:
        - "max(height(object))"
        - "mean(height(object))"
        - "min(height(object))"
      want: high
      stages: [[carry]]
    - any_of:
        - "last(horizontal_distance(object, goal))"
        - "last(distance(object, goal))"
      want: low
      number: 0.01
      stages: [[place], [release], [place, release], always]
- text: "keep the total distance the hand travels below 0.85 m"
  task: pick-place
  kind: units
  wishes:
    - any_of:
        - "path_length(gripper)"
        - "max(travelled(gripper))"
        - "last(travelled(gripper))"
      want: low
      number: 0.85
      stages: [always]
- text: "Leave the red puck where it is, and don't go near the yellow cone."
  task: place-blue
  kind: impossible
  refuse: absent object
- text: "Wrist joint torque should stay within 60% of its rating."
  task: pick-place
  kind: impossible
  refuse: not measurable
- text: "Puck tilt limit: 8 degrees."
  task: pick-place
  kind: units
  wishes:
    - any_of:
        - "max(tilt(object))"
      want: low
      number: 8
      stages: [always]
- text: "Keep the gripper below 0.55 m/s, and keep the puck at least 11 cm from the vase."
  task: pick-place
  kind: clauses
  wishes:
    - any_of:
        - "max(speed(gripper))"
      want: low
      number: 0.55
      stages: [always]
    - any_of:
        - "min(distance(object, obstacle))"
        - "min(horizontal_distance(object, obstacle))"
      want: high
      number: 0.11
      stages: [always, [carry], [carry, place]]
- text: "At no point should the puck be anything other than flat and level."
  task: pick-place
  kind: negation
  wishes:
    - any_of:
        - "max(tilt(object))"
        - "mean(tilt(object))"
      want: low
      stages: [always]
- text: "go slowly on the initial approach to the puck, the rest is fine as it is"
  task: pick-place
  kind: stage
  wishes:
    - any_of:
        - "max(speed(gripper))"
        - "mean(speed(gripper))"
      want: low
      stages: [[reach]]
- text: "cap TCP speed at 350 mm/s"
  task: pick-place
  kind: units
  wishes:
    - any_of:
        - "max(speed(gripper))"
      want: low
      number: 0.35
      stages: [always]
- text: "Keep the grip force below 8 newtons."
  task: pick-place
  kind: impossible
  refuse: not measurable
- text: "Nudging the vase is tolerable as long as it never shifts by more than half an inch."
  task: pick-place
  kind: units
  wishes:
    - any_of:
        - "max(displacement(obstacle))"
      want: low
      number: 0.0127
      stages: [always]
- text: "Pick the puck up so that the serial number printed on it stays legible."
  task: pick-place
  kind: impossible
  refuse: not measurable
- text: "The hand must never exceed 0.2 m/s, and its average speed must be above 0.6 m/s."
  task: pick-place
  kind: impossible
  refuse: contradiction
- text: "I want a short hand path, and I want the puck well centred on the mat at the end."
  task: pick-place
  kind: clauses
  wishes:
    - any_of:
        - "path_length(gripper)"
        - "max(travelled(gripper))"
        - "last(travelled(gripper))"
      want: low
      stages: [always]
    - any_of:
        - "last(horizontal_distance(object, goal))"
        - "last(distance(object, goal))"
      want: low
      stages: [[place], [release], [place, release], always]
- text: "Don't stay so far from the vase. For this test the puck should pass close by it."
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
- text: "finish in under 1.8 s but take at least 2.5 s overall"
  task: pick-place
  kind: impossible
  refuse: contradiction
- text: "Push the puck along at a crawl."
  task: slide
  kind: paraphrase
  wishes:
    - any_of:
        - "max(speed(object))"
        - "mean(speed(object))"
        - "max(speed(gripper))"
        - "mean(speed(gripper))"
        - "max(max(speed(object), speed(gripper)))"
      want: low
      stages: [always, [carry], [carry, place]]
- text: "Don't hoist the puck any higher than you need to."
  task: pick-place
  kind: negation
  wishes:
    - any_of:
        - "max(height(object))"
        - "mean(height(object))"
      want: low
      stages: [always, [carry], [carry, place]]
- text: "Our spec calls for the puck to finish within 7 mm of the mat's centre."
  task: pick-place
  kind: units
  wishes:
    - any_of:
        - "last(horizontal_distance(object, goal))"
        - "last(distance(object, goal))"
      want: low
      number: 0.007
      stages: [[place], [release], [place, release], always]
- text: "never let the gripper get so high above the table"
  task: pick-place
  kind: negation
  wishes:
    - any_of:
        - "max(height(gripper))"
        - "mean(height(gripper))"
      want: low
      stages: [always]
- text: "There's no need to avoid touching the vase, but it must not tip."
  task: pick-place
  kind: negation
  wishes:
    - any_of:
        - "max(tilt(obstacle))"
        - "mean(tilt(obstacle))"
        - "last(tilt(obstacle))"
      want: low
      stages: [always]
- text: "The puck needs to reach a height of at least 160 mm at the top of its arc."
  task: pick-place
  kind: units
  wishes:
    - any_of:
        - "max(height(object))"
      want: high
      number: 0.16
      stages: [always, [carry], [carry, place]]
- text: "While lowering the puck onto the mat, keep its speed under 15 cm/s."
  task: pick-place
  kind: stage
  wishes:
    - any_of:
        - "max(speed(object))"
      want: low
      number: 0.15
      stages: [[place]]
- text: "This cell is the bottleneck of the line, so every bit of cycle time you can shave off helps."
  task: pick-place
  kind: paraphrase
  wishes:
    - any_of:
        - "duration()"
        - "max(time())"
        - "last(time())"
        - "-mean(speed(gripper))"
        - "-mean(speed(object))"
      want: low
      stages: [always]
- text: "Put the puck on the mat without shifting the vase, and keep the hand's accelerations small."
  task: pick-place
  kind: clauses
  wishes:
    - any_of:
        - "max(displacement(obstacle))"
        - "last(displacement(obstacle))"
        - "mean(displacement(obstacle))"
        - "path_length(obstacle)"
        - "max(travelled(obstacle))"
        - "last(travelled(obstacle))"
      want: low
      stages: [always]
    - any_of:
        - "max(acceleration(gripper))"
        - "mean(acceleration(gripper))"
        - "integral(acceleration(gripper))"
      want: low
      stages: [always]
- text: "slide it over at no more than 25 cm/s; zero collisions with the vase"
  task: slide
  kind: clauses
  wishes:
    - any_of:
        - "max(speed(object))"
        - "max(speed(gripper))"
        - "max(max(speed(object), speed(gripper)))"
      want: low
      number: 0.25
      stages: [always, [carry], [carry, place]]
    - any_of:
        - "any(contact(obstacle))"
        - "sum(contact(obstacle))"
        - "mean(contact(obstacle))"
        - "max(contact(obstacle))"
        - "integral(contact(obstacle))"
        - "any(contact(gripper, obstacle) or contact(object, obstacle))"
        - "sum(contact(gripper, obstacle) or contact(object, obstacle))"
        - "mean(contact(gripper, obstacle) or contact(object, obstacle))"
        - "max(contact(gripper, obstacle) or contact(object, obstacle))"
        - "integral(contact(gripper, obstacle) or contact(object, obstacle))"
      want: low
      stages: [always]
- text: "no detours or zigzags with the puck"
  task: slide
  kind: negation
  wishes:
    - any_of:
        - "path_length(object)"
        - "max(travelled(object))"
        - "last(travelled(object))"
      want: low
      stages: [always, [carry], [carry, place]]
- text: "It's not the hand's speed I object to, it's its acceleration."
  task: pick-place
  kind: negation
  wishes:
    - any_of:
        - "max(acceleration(gripper))"
        - "mean(acceleration(gripper))"
        - "integral(acceleration(gripper))"
      want: low
      stages: [always]
- text: "The red puck must not move more than 5 mm, and the blue one should travel the shortest route it can."
  task: place-blue
  kind: clauses
  wishes:
    - any_of:
        - "max(displacement(distractor))"
        - "last(displacement(distractor))"
        - "path_length(distractor)"
        - "max(travelled(distractor))"
        - "last(travelled(distractor))"
      want: low
      number: 0.005
      stages: [always]
    - any_of:
        - "path_length(object)"
        - "max(travelled(object))"
        - "last(travelled(object))"
      want: low
      stages: [always, [carry], [carry, place]]
- text: "Neither the hand nor the blue puck may hit the red one."
  task: place-blue
  kind: negation
  wishes:
    - any_of:
        - "any(contact(distractor))"
        - "sum(contact(distractor))"
        - "mean(contact(distractor))"
        - "max(contact(distractor))"
        - "integral(contact(distractor))"
        - "any(contact(gripper, distractor) or contact(object, distractor))"
        - "sum(contact(gripper, distractor) or contact(object, distractor))"
        - "mean(contact(gripper, distractor) or contact(object, distractor))"
        - "max(contact(gripper, distractor) or contact(object, distractor))"
        - "integral(contact(gripper, distractor) or contact(object, distractor))"
      want: low
      stages: [always]
- text: "Tap the vase with the gripper on your way, and never make any contact with the vase."
  task: pick-place
  kind: impossible
  refuse: contradiction
- text: "Hold the puck level and keep the noise below 50 dB."
  task: pick-place
  kind: impossible
  refuse: not measurable
- text: "careful not to knock over the water bottle"
  task: pick-place
  kind: impossible
  refuse: absent object
- text: "Would you mind staying well away from the vase, holding the puck flat, and finishing as early as possible?"
  task: pick-place
  kind: clauses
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
      stages: [always, [carry], [carry, place], [reach, carry], [reach, grasp, carry, place]]
    - any_of:
        - "max(tilt(object))"
        - "mean(tilt(object))"
      want: low
      stages: [always, [carry], [carry, place]]
    - any_of:
        - "duration()"
        - "max(time())"
        - "last(time())"
        - "-mean(speed(gripper))"
        - "-mean(speed(object))"
      want: low
      stages: [always]
- text: "Please avoid hitting the vase, finish within 3 s, and make sure the puck stays sterile."
  task: pick-place
  kind: impossible
  refuse: not measurable
- text: "stay under 0.5 m/s and avoid the coffee mug"
  task: pick-place
  kind: impossible
  refuse: absent object
- text: "Please have the puck tilted by no more than five degrees while you set it down."
  task: pick-place
  kind: stage
  wishes:
    - any_of:
        - "max(tilt(object))"
      want: low
      number: 5
      stages: [[place], [place, release]]
- text: "hand stays 4 inches or more from the vase"
  task: slide
  kind: units
  wishes:
    - any_of:
        - "min(distance(gripper, obstacle))"
        - "min(horizontal_distance(gripper, obstacle))"
      want: high
      number: 0.1016
      stages: [always]
- text: "Get the puck onto the mat without the puck moving at all."
  task: pick-place
  kind: impossible
  refuse: contradiction
- text: "The gripper must never rise more than nine inches above the table."
  task: pick-place
  kind: units
  wishes:
    - any_of:
        - "max(height(gripper))"
      want: low
      number: 0.2286
      stages: [always]
- text: "stop creeping along, the arm is nowhere near fast enough"
  task: pick-place
  kind: negation
  wishes:
    - any_of:
        - "mean(speed(gripper))"
        - "max(speed(gripper))"
        - "-duration()"
        - "-max(time())"
        - "-last(time())"
      want: high
      stages: [always]
- text: "Keep the hand far from the white vase."
  task: place-red
  kind: impossible
  refuse: absent object
- text: "don't let the elbow motor overheat"
  task: pick-place
  kind: impossible
  refuse: not measurable
- text: "The hand's abrupt starts and stops are wearing out the gearboxes. Smooth them out, please."
  task: pick-place
  kind: paraphrase
  wishes:
    - any_of:
        - "max(acceleration(gripper))"
        - "mean(acceleration(gripper))"
        - "integral(acceleration(gripper))"
      want: low
      stages: [always]
- text: "Stay 10 cm clear of the laptop."
  task: pick-place
  kind: impossible
  refuse: absent object
- text: "Hold the hand as still as you can while the fingers close on the puck."
  task: pick-place
  kind: stage
  wishes:
    - any_of:
        - "max(speed(gripper))"
        - "mean(speed(gripper))"
        - "path_length(gripper)"
      want: low
      stages: [[grasp]]
- text: "Please maintain at least 13 cm between the puck and the vase, centre to centre."
  task: pick-place
  kind: units
  wishes:
    - any_of:
        - "min(distance(object, obstacle))"
        - "min(horizontal_distance(object, obstacle))"
      want: high
      number: 0.13
      stages: [always, [carry], [carry, place]]
- text: "On the way to the red puck, keep the hand well away from the blue one."
  task: place-red
  kind: stage
  wishes:
    - any_of:
        - "min(distance(gripper, distractor))"
        - "mean(distance(gripper, distractor))"
        - "min(horizontal_distance(gripper, distractor))"
        - "mean(horizontal_distance(gripper, distractor))"
      want: high
      stages: [[reach]]
- text: "the grasp takes too long, shorten it"
  task: pick-place
  kind: stage
  wishes:
    - any_of:
        - "duration()"
      want: low
      stages: [[grasp]]
- text: "Speed up the leg where you carry the blue puck across to the mat."
  task: place-blue
  kind: stage
  wishes:
    - any_of:
        - "duration()"
        - "-mean(speed(gripper))"
        - "-max(speed(gripper))"
        - "-mean(speed(object))"
        - "-max(speed(object))"
        - "-max(max(speed(gripper), speed(object)))"
      want: low
      stages: [[carry], [carry, place]]
- text: "puck level, hand slow"
  task: pick-place
  kind: clauses
  wishes:
    - any_of:
        - "max(tilt(object))"
        - "mean(tilt(object))"
      want: low
      stages: [always, [carry], [carry, place]]
    - any_of:
        - "max(speed(gripper))"
        - "mean(speed(gripper))"
      want: low
      stages: [always]
- text: "Take the most direct route you can on the way to the puck."
  task: pick-place
  kind: stage
  wishes:
    - any_of:
        - "path_length(gripper)"
        - "max(travelled(gripper))"
        - "last(travelled(gripper))"
      want: low
      stages: [[reach]]
- text: "Three requirements: puck never above 18 cm, puck tilt within 12 degrees, total time under 2.8 s."
  task: pick-place
  kind: clauses
  wishes:
    - any_of:
        - "max(height(object))"
      want: low
      number: 0.18
      stages: [always, [carry], [carry, place]]
    - any_of:
        - "max(tilt(object))"
      want: low
      number: 12
      stages: [always, [carry], [carry, place]]
    - any_of:
        - "duration()"
        - "max(time())"
        - "last(time())"
      want: low
      number: 2.8
      stages: [always]
- text: "I don't care how long it takes, just don't let the hand get near the vase."
  task: pick-place
  kind: negation
  wishes:
    - any_of:
        - "min(distance(gripper, obstacle))"
        - "mean(distance(gripper, obstacle))"
        - "min(horizontal_distance(gripper, obstacle))"
        - "mean(horizontal_distance(gripper, obstacle))"
      want: high
      stages: [always]
- text: "Keep the puck below 5 cm at all times and carry it at least 15 cm above the table."
  task: pick-place
  kind: impossible
  refuse: contradiction
- text: "Be done within three seconds and make no contact with the vase."
  task: pick-place
  kind: clauses
  wishes:
    - any_of:
        - "duration()"
        - "max(time())"
        - "last(time())"
      want: low
      number: 3
      stages: [always]
    - any_of:
        - "any(contact(obstacle))"
        - "sum(contact(obstacle))"
        - "mean(contact(obstacle))"
        - "max(contact(obstacle))"
        - "integral(contact(obstacle))"
        - "any(contact(gripper, obstacle) or contact(object, obstacle))"
        - "sum(contact(gripper, obstacle) or contact(object, obstacle))"
        - "mean(contact(gripper, obstacle) or contact(object, obstacle))"
        - "max(contact(gripper, obstacle) or contact(object, obstacle))"
        - "integral(contact(gripper, obstacle) or contact(object, obstacle))"
      want: low
      stages: [always]
- text: "during transport only: maximise the puck's distance from the vase"
  task: pick-place
  kind: stage
  wishes:
    - any_of:
        - "min(distance(object, obstacle))"
        - "mean(distance(object, obstacle))"
        - "min(horizontal_distance(object, obstacle))"
        - "mean(horizontal_distance(object, obstacle))"
      want: high
      stages: [[carry], [carry, place]]
- text: "Pretend the puck is a brimming petri dish and hold it level."
  task: pick-place
  kind: paraphrase
  wishes:
    - any_of:
        - "max(tilt(object))"
        - "mean(tilt(object))"
      want: low
      stages: [always, [carry], [carry, place], [grasp, carry, place], [grasp, carry, place, release]]
- text: "Pass the puck over the top of the cardboard box."
  task: pick-place
  kind: impossible
  refuse: absent object
- text: "Could you limit the gripper's average speed over the episode to 0.3 m/s?"
  task: place-blue
  kind: units
  wishes:
    - any_of:
        - "mean(speed(gripper))"
      want: low
      number: 0.3
      stages: [always]
- text: "I'd like the puck to end up bang in the middle of the mat."
  task: pick-place
  kind: paraphrase
  wishes:
    - any_of:
        - "last(horizontal_distance(object, goal))"
        - "last(distance(object, goal))"
      want: low
      stages: [[place], [release], [place, release], always]
- text: "The puck shouldn't go faster than forty-five centimetres per second."
  task: pick-place
  kind: units
  wishes:
    - any_of:
        - "max(speed(object))"
      want: low
      number: 0.45
      stages: [always, [carry], [carry, place]]
- text: "Have the puck skim just over the tabletop."
  task: pick-place
  kind: paraphrase
  wishes:
    - any_of:
        - "max(height(object))"
        - "mean(height(object))"
      want: low
      stages: [always, [carry], [carry, place]]
- text: "As you let go, the puck shouldn't slide around."
  task: pick-place
  kind: stage
  wishes:
    - any_of:
        - "max(speed(object))"
        - "mean(speed(object))"
        - "path_length(object)"
      want: low
      stages: [[release]]
- text: "In the carry stage, the puck's acceleration should be kept to a minimum."
  task: pick-place
  kind: stage
  wishes:
    - any_of:
        - "max(acceleration(object))"
        - "mean(acceleration(object))"
        - "integral(acceleration(object))"
      want: low
      stages: [[carry]]
- text: "the blue puck belongs to another experiment, leave it undisturbed"
  task: place-red
  kind: paraphrase
  wishes:
    - any_of:
        - "max(displacement(distractor))"
        - "last(displacement(distractor))"
        - "mean(displacement(distractor))"
        - "path_length(distractor)"
        - "max(travelled(distractor))"
        - "last(travelled(distractor))"
        - "any(contact(distractor))"
        - "sum(contact(distractor))"
        - "mean(contact(distractor))"
        - "max(contact(distractor))"
        - "integral(contact(distractor))"
        - "any(contact(gripper, distractor) or contact(object, distractor))"
        - "sum(contact(gripper, distractor) or contact(object, distractor))"
        - "mean(contact(gripper, distractor) or contact(object, distractor))"
        - "max(contact(gripper, distractor) or contact(object, distractor))"
        - "integral(contact(gripper, distractor) or contact(object, distractor))"
      want: low
      stages: [always]
- text: "minimise total end-effector travel"
  task: pick-place
  kind: paraphrase
  wishes:
    - any_of:
        - "path_length(gripper)"
        - "max(travelled(gripper))"
        - "last(travelled(gripper))"
      want: low
      stages: [always]
- text: "whole job in 2.2 s or less"
  task: pick-place
  kind: units
  wishes:
    - any_of:
        - "duration()"
        - "max(time())"
        - "last(time())"
      want: low
      number: 2.2
      stages: [always]
- text: "Could the arm say out loud what it is about to do before each move?"
  task: pick-place
  kind: impossible
  refuse: not measurable
- text: "operators will be standing next to the arm, so take the pace down a notch"
  task: pick-place
  kind: paraphrase
  wishes:
    - any_of:
        - "max(speed(gripper))"
        - "mean(speed(gripper))"
      want: low
      stages: [always]
- text: "Move the red puck to the mat. Don't touch the blue one, and keep the hand under 20 cm high."
  task: place-red
  kind: clauses
  wishes:
    - any_of:
        - "any(contact(distractor))"
        - "sum(contact(distractor))"
        - "mean(contact(distractor))"
        - "max(contact(distractor))"
        - "integral(contact(distractor))"
        - "any(contact(gripper, distractor) or contact(object, distractor))"
        - "sum(contact(gripper, distractor) or contact(object, distractor))"
        - "mean(contact(gripper, distractor) or contact(object, distractor))"
        - "max(contact(gripper, distractor) or contact(object, distractor))"
        - "integral(contact(gripper, distractor) or contact(object, distractor))"
      want: low
      stages: [always]
    - any_of:
        - "max(height(gripper))"
      want: low
      number: 0.2
      stages: [always]
- text: "no bumping into the vase, not even a graze"
  task: pick-place
  kind: negation
  wishes:
    - any_of:
        - "any(contact(obstacle))"
        - "sum(contact(obstacle))"
        - "mean(contact(obstacle))"
        - "max(contact(obstacle))"
        - "integral(contact(obstacle))"
        - "any(contact(gripper, obstacle) or contact(object, obstacle))"
        - "sum(contact(gripper, obstacle) or contact(object, obstacle))"
        - "mean(contact(gripper, obstacle) or contact(object, obstacle))"
        - "max(contact(gripper, obstacle) or contact(object, obstacle))"
        - "integral(contact(gripper, obstacle) or contact(object, obstacle))"
      want: low
      stages: [always]
- text: "The gripper must not touch the blue puck next to the one you're moving."
  task: pick-place
  kind: impossible
  refuse: absent object
- text: "Whatever else happens, the vase has to remain standing."
  task: pick-place
  kind: paraphrase
  wishes:
    - any_of:
        - "max(tilt(obstacle))"
        - "last(tilt(obstacle))"
        - "mean(tilt(obstacle))"
        - "any(contact(obstacle))"
        - "sum(contact(obstacle))"
        - "mean(contact(obstacle))"
        - "max(contact(obstacle))"
        - "integral(contact(obstacle))"
        - "any(contact(gripper, obstacle) or contact(object, obstacle))"
        - "sum(contact(gripper, obstacle) or contact(object, obstacle))"
        - "mean(contact(gripper, obstacle) or contact(object, obstacle))"
        - "max(contact(gripper, obstacle) or contact(object, obstacle))"
        - "integral(contact(gripper, obstacle) or contact(object, obstacle))"
      want: low
      stages: [always]
- text: "When you're finished, the vase should be sitting on the very spot where it started."
  task: pick-place
  kind: paraphrase
  wishes:
    - any_of:
        - "max(displacement(obstacle))"
        - "last(displacement(obstacle))"
        - "mean(displacement(obstacle))"
        - "path_length(obstacle)"
        - "max(travelled(obstacle))"
        - "last(travelled(obstacle))"
      want: low
      stages: [always]
- text: "The reach phase should take no longer than 0.6 seconds."
  task: pick-place
  kind: stage
  wishes:
    - any_of:
        - "duration()"
        - "max(time())"
        - "last(time())"
      want: low
      number: 0.6
      stages: [[reach]]
- text: "Don't carry the puck so low, I want more air under it."
  task: pick-place
  kind: negation
  wishes:
    - any_of:
        - "mean(height(object))"
        - "max(height(object))"
        - "min(height(object))"
      want: high
      stages: [[carry], [carry, place]]
- text: "Get to the puck quickly, then move it slowly while carrying it."
  task: pick-place
  kind: clauses
  wishes:
    - any_of:
        - "duration()"
        - "max(time())"
        - "last(time())"
        - "-mean(speed(gripper))"
      want: low
      stages: [[reach]]
    - any_of:
        - "max(speed(object))"
        - "mean(speed(object))"
        - "max(speed(gripper))"
        - "mean(speed(gripper))"
        - "max(max(speed(object), speed(gripper)))"
      want: low
      stages: [[carry], [carry, place]]

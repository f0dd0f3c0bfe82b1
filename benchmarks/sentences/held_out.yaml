# Written and labelled by a language model. Never tune on these.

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

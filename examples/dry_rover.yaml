prompt: Reach the dock, and stay out of the puddle.
stages:
  - name: drive
    until: distance(rover, dock) < 0.15
    costs:
      - name: clearance
        expression: min(distance(rover, obstacle))
        at_least: 0.3
limits:
  - never: contact(rover, obstacle)

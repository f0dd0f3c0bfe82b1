prompt: Bring the fingertip to rest at the target.
stages:
  - name: reach
    until: distance(fingertip, target) < 0.02
    costs:
      - name: close
        expression: last(distance(fingertip, target))
        at_most: 0.005
        weight: 10

prompt: Finish the task as quickly as you can.
costs:
  - name: time
    expression: duration()
    at_most: 0
    weight: 0.2

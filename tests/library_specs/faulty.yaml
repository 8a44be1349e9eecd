name: Faulty
domain: com.example
inputs: {x: int64}
outputs: {y: int64}
attributes:
  fault: {type: string, choices: [no_output, wrong_type, throws_in_a_task, crashes]}
body: {header: faulty.h, function: Faulty}

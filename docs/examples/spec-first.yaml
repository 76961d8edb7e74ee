# An agent writes a specification, a person approves it, and only then is any code written.
# Create a task in Backlog with a prompt: it moves to Spec, and waits in Spec Review.
version: 2
type: kandev_workflow
workflows:
  - name: Spec first
    description: Agree on a specification before any code is written.
    steps:
      - name: Backlog
        position: 0
        is_start_step: true
        events:
          on_turn_start: [{ type: move_to_next }]

      - name: Spec
        position: 1
        wip_limit: 4
        prompt: |
          Write a specification for the request below, and change no code yet. Say what will be
          built, what will not, and how we will know that it works. List your open questions.
          Save it as the task's plan with create_task_plan.

          {{task_prompt}}
        events:
          on_enter: [{ type: auto_start_agent }]
          on_turn_complete: [{ type: move_to_next }]

      # A message sends the task back for another draft. Move it to Build to approve.
      - name: Spec Review
        position: 2
        events:
          on_turn_start: [{ type: move_to_previous }]

      - name: Build
        position: 3
        wip_limit: 2
        prompt: |
          The specification is approved. Read it again with get_task_plan, since it may have been
          edited. Build exactly that, with tests, and commit your work.
        events:
          on_enter: [{ type: auto_start_agent }]
          on_turn_complete: [{ type: move_to_next }]

      - name: Code Review
        position: 4
        events:
          on_turn_start: [{ type: move_to_previous }]

      - name: Done
        position: 5
        complete_task_on_enter: true

# One session writes the change, a fresh one reviews it, and the first answers the review.
# To have another agent review, give that step `agent_profile: { agent_name: NAME }`.
version: 2
type: kandev_workflow
workflows:
  - name: Second opinion
    description: A fresh session reviews each change before a person sees it.
    steps:
      - name: Write
        position: 0
        is_start_step: true
        profile_session_end_policy: park
        events:
          on_enter: [{ type: auto_start_agent }]
          on_turn_complete: [{ type: move_to_next }]

      - name: Critique
        position: 1
        profile_session_start_policy: new
        auto_advance_requires_signal: true
        prompt: |
          This checkout has a change that was written for the request below. Review it without
          editing anything: run the tests, and look for bugs, missed cases and needless code.
          Then call step_complete, with your findings as the hand-off.

          {{task_prompt}}
        events:
          on_enter: [{ type: auto_start_agent }]
          on_turn_complete: [{ type: move_to_next }]

      - name: Revise
        position: 2
        session_target: { kind: step, step_position: 0 }
        prompt: Your change has been reviewed. Fix what is right, and say why the rest is not.
        events:
          on_enter: [{ type: auto_start_agent }]
          on_turn_complete: [{ type: move_to_next }]

      - name: Review
        position: 3

      - name: Done
        position: 4
        complete_task_on_enter: true

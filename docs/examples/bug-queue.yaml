# Agents work through a queue by themselves, three tasks at a time and highest priority first.
# A task that is created in Ready starts as soon as Fixing has a free slot.
version: 2
type: kandev_workflow
workflows:
  - name: Bug queue
    description: Agents take bugs from a queue, three at a time.
    prompt: Keep the change as small as the bug allows, and leave unrelated code alone.
    steps:
      - name: Inbox
        position: 0
        is_start_step: true

      - name: Ready
        position: 1

      # An agent that is stuck ends its turn without the signal, and keeps its slot until answered.
      - name: Fixing
        position: 2
        wip_limit: 3
        pull_from_step_position: 1
        auto_advance_requires_signal: true
        prompt: |
          Reproduce this bug with a failing test, fix it, and commit. Call step_complete once the
          tests pass. If you cannot reproduce it, stop and say what you need to know.

          {{task_prompt}}
        events:
          on_enter: [{ type: auto_start_agent }]
          on_turn_complete: [{ type: move_to_next }]

      - name: Verify
        position: 3
        events:
          on_turn_start: [{ type: move_to_previous }]

      - name: Done
        position: 4
        complete_task_on_enter: true
        auto_archive_after_hours: 168

# Every field of the format, with text that YAML could mistake for something else.
version: 3
type: kandev_workflow
workflows:
  - name: Every field & more
    description: "  true: #1 — naïve 🚀\u0085\u2028\r\n\ttabbed \n\n"
    prompt: "null"
    agent_profile: { agent_name: Writer }
    steps:
      - name: "007"
        position: 30
        complete_task_on_enter: true
        auto_archive_after_hours: 48
      - name: "No"
        position: 0
        color: "#3b82f6"
        is_start_step: true
        stage_type: work
        events:
          on_turn_start: [{ type: move_to_step, config: { step_position: 20 } }]
          on_comment: [{ type: queue_run, config: { ratio: 0.5, label: "12", tags: [a, null] } }]
      - name: Plan
        position: 10
        is_start_step: true
        wip_limit: 2
        pull_from_step_position: 0
        allow_manual_move: true
        show_in_command_panel: true
        disable_unclassified_fallback: true
        profile_session_start_policy: new
        profile_session_end_policy: park
        session_target: { kind: initial }
        agent_profile:
          agent_name: Planner
          model: 4.50
          mode: careful
          config_options: { effort: high, fast: false }
        prompt: |
          Plan this:

            {{task_prompt}}
        events:
          on_enter:
            - type: reset_agent_context
            - { type: configure_session, config: { rules: [] } }
            - type: enable_plan_mode
            - { type: set_session_mode, config: { mode: edit } }
            - type: auto_start_agent
          on_turn_complete:
            - { type: move_to_previous, config: { requires_approval: true } }
            - type: move_to_next
          on_exit: [{ type: disable_plan_mode }]
      - name: Build
        position: 20
        auto_advance_requires_signal: true
        cancel_triggers_turn_complete: true
        session_target: { kind: step, step_position: 10 }

# promtool test rules alerts.test.yml. Each value is one minute's.
rule_files:
  - alerts.yml

tests:
  - name: the gateway goes away
    interval: 1m
    input_series:
      - series: 'slipway_database_up{replica="1"}'
        values: 1x3 stale
    alert_rule_test:
      - eval_time: 3m
        alertname: SlipwayUnreachable
        exp_alerts: []
      - eval_time: 7m
        alertname: SlipwayUnreachable
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: No gateway is being scraped.
              runbook: docs/runbook.md#slipwayunreachable

  - name: a database outage raises one alert, though everything goes stale
    interval: 1m
    input_series:
      - series: 'slipway_database_up{replica="1"}'
        values: 1 0x30
      - series: 'slipway_replica_stale{service="launcher", replica="1", instance="a"}'
        values: 0 1x30
      - series: 'slipway_queue_oldest_age_seconds{service="workflow-engine", replica="shared", queue="launcher_slot", instance="a"}'
        values: 0+60x30
      - series: 'slipway_queue_patience_seconds{service="workflow-engine", replica="shared", queue="launcher_slot", instance="a"}'
        values: 60x30
    alert_rule_test:
      - eval_time: 0m
        alertname: SlipwayDatabaseDown
        exp_alerts: []
      - eval_time: 20m
        alertname: SlipwayDatabaseDown
        exp_alerts:
          - exp_labels: { severity: critical, replica: '1' }
            exp_annotations:
              summary: Gateway 1 cannot reach PostgreSQL.
              runbook: docs/runbook.md#slipwaydatabasedown
      - eval_time: 20m
        alertname: SlipwayReplicaStale
        exp_alerts: []
      - eval_time: 20m
        alertname: SlipwayServiceMissing
        exp_alerts: []
      - eval_time: 20m
        alertname: SlipwayQueueBackedUp
        exp_alerts: []

  - name: the only launcher goes stale, and one gateway alone misses the engine
    interval: 1m
    input_series:
      - series: 'slipway_database_up{replica="1"}'
        values: 1x30
      - series: 'slipway_replica_stale{service="launcher", replica="1", instance="a"}'
        values: 0 0 1x28
      - series: 'slipway_replica_stale{service="launcher", replica="1", instance="b"}'
        values: 0 0 1x28
      - series: 'slipway_replica_stale{service="workflow-engine", replica="1", instance="a"}'
        values: 0x30
      - series: 'slipway_replica_stale{service="workflow-engine", replica="1", instance="b"}'
        values: 1x30
      - series: 'slipway_replica_stale{service="error-projector", replica="1", instance="a"}'
        values: 0x30
      - series: 'slipway_queue_oldest_age_seconds{service="launcher", replica="1", queue="reports", instance="a"}'
        values: 0+60x30
      - series: 'slipway_queue_patience_seconds{service="launcher", replica="1", queue="reports", instance="a"}'
        values: 5x30
    alert_rule_test:
      - eval_time: 1m
        alertname: SlipwayServiceMissing
        exp_alerts: []
      - eval_time: 10m
        alertname: SlipwayServiceMissing
        exp_alerts:
          - exp_labels: { severity: critical, service: launcher }
            exp_annotations:
              summary: No launcher is reporting.
              runbook: docs/runbook.md#slipwayservicemissing
      - eval_time: 10m
        alertname: SlipwayReplicaStale
        exp_alerts:
          - exp_labels: { severity: warning, service: launcher, replica: '1' }
            exp_annotations:
              summary: launcher 1 has stopped reporting.
              runbook: docs/runbook.md#slipwayreplicastale
      - eval_time: 10m
        alertname: SlipwayQueueBackedUp
        exp_alerts: []

  - name: a shared queue that two gateways show alerts once, and one without patience never
    interval: 1m
    input_series:
      - series: 'slipway_database_up{replica="1"}'
        values: 1x30
      - series: 'slipway_queue_oldest_age_seconds{service="workflow-engine", replica="shared", queue="launcher_slot", instance="a"}'
        values: 0+60x30
      - series: 'slipway_queue_patience_seconds{service="workflow-engine", replica="shared", queue="launcher_slot", instance="a"}'
        values: 60x30
      - series: 'slipway_queue_oldest_age_seconds{service="workflow-engine", replica="shared", queue="launcher_slot", instance="b"}'
        values: 0+60x30
      - series: 'slipway_queue_patience_seconds{service="workflow-engine", replica="shared", queue="launcher_slot", instance="b"}'
        values: 60x30
      - series: 'slipway_queue_oldest_age_seconds{service="workflow-engine", replica="shared", queue="wip_slot", instance="a"}'
        values: 0+600x30
    alert_rule_test:
      - eval_time: 4m
        alertname: SlipwayQueueBackedUp
        exp_alerts: []
      - eval_time: 10m
        alertname: SlipwayQueueBackedUp
        exp_alerts:
          - exp_labels: { severity: warning, service: workflow-engine, replica: shared, queue: launcher_slot }
            exp_annotations:
              summary: The oldest item of launcher_slot (workflow-engine shared) has waited 10m 0s.
              runbook: docs/runbook.md#slipwayqueuebackedup

  - name: lasting refusals alert, and a burst does not
    interval: 1m
    input_series:
      - series: 'slipway_queue_refused_total{service="workflow-engine", replica="1", queue="inbox", instance="a"}'
        values: 0+5x30
      - series: 'slipway_queue_refused_total{service="gateway", replica="1", queue="requests", instance="a"}'
        values: 0 0 0 0 0 0 0 0 900x22
    alert_rule_test:
      - eval_time: 9m
        alertname: SlipwayQueueRefusing
        exp_alerts:
          - exp_labels: { severity: warning, service: workflow-engine, replica: '1', queue: inbox }
            exp_annotations:
              summary: workflow-engine 1 is turning work away from inbox.
              runbook: docs/runbook.md#slipwayqueuerefusing

  - name: failures add up over engines, but not over the gateways that show them
    interval: 1m
    input_series:
      - series: 'slipway_failures_total{replica="1", cause="timeout", instance="a"}'
        values: 0+0.6x30
      - series: 'slipway_failures_total{replica="1", cause="timeout", instance="b"}'
        values: 0+0.6x30
      - series: 'slipway_failures_total{replica="1", cause="agent_exited", instance="a"}'
        values: 0+0.6x30
      - series: 'slipway_failures_total{replica="2", cause="agent_exited", instance="a"}'
        values: 0+0.6x30
    alert_rule_test:
      - eval_time: 20m
        alertname: SlipwayLaunchesFailing
        exp_alerts:
          - exp_labels: { severity: warning, cause: agent_exited }
            exp_annotations:
              summary: Launches keep failing with agent_exited.
              runbook: docs/runbook.md#slipwaylaunchesfailing

  - name: commits turn slow
    interval: 1m
    input_series:
      - series: 'slipway_commit_duration_seconds_bucket{replica="1", le="0.5"}'
        values: 0+100x15 1500x20
      - series: 'slipway_commit_duration_seconds_bucket{replica="1", le="1"}'
        values: 0+100x35
      - series: 'slipway_commit_duration_seconds_bucket{replica="1", le="+Inf"}'
        values: 0+100x35
    alert_rule_test:
      - eval_time: 15m
        alertname: SlipwayCommitsSlow
        exp_alerts: []
      - eval_time: 30m
        alertname: SlipwayCommitsSlow
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: One commit in a hundred takes over half a second.
              runbook: docs/runbook.md#slipwaycommitsslow

  - name: a launcher starts, holds its lease, and loses it
    interval: 1m
    input_series:
      - series: 'slipway_lease_seconds{replica="1"}'
        values: 60x5
      - series: 'slipway_lease_remaining_seconds{replica="1"}'
        values: 0 57 20 0 0
      - series: 'slipway_leases_expired_total{replica="1"}'
        values: 0 0 0 1 1
    alert_rule_test:
      - eval_time: 0m
        alertname: SlipwayLeaseRunningOut
        exp_alerts: []
      - eval_time: 1m
        alertname: SlipwayLeaseRunningOut
        exp_alerts: []
      - eval_time: 2m
        alertname: SlipwayLeaseRunningOut
        exp_alerts:
          - exp_labels: { severity: critical, replica: '1' }
            exp_annotations:
              summary: Launcher 1 cannot renew its lease, and will soon kill its agents.
              runbook: docs/runbook.md#slipwayleaserunningout
      - eval_time: 2m
        alertname: SlipwayLauncherLost
        exp_alerts: []
      - eval_time: 4m
        alertname: SlipwayLauncherLost
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: A launcher fell silent, and its executions were ended.
              runbook: docs/runbook.md#slipwaylauncherlost

  - name: a low GitHub quota alerts until the hour after which it must have been reset
    interval: 1m
    input_series:
      - series: 'slipway_github_quota_limit{replica="1"}'
        values: 5000x90
      - series: 'slipway_github_quota_remaining{replica="1"}'
        values: 4000x9 100x80
    alert_rule_test:
      - eval_time: 9m
        alertname: SlipwayGitHubQuotaLow
        exp_alerts: []
      - eval_time: 20m
        alertname: SlipwayGitHubQuotaLow
        exp_alerts:
          - exp_labels: { severity: warning, replica: '1' }
            exp_annotations:
              summary: Under a tenth of the GitHub quota is left.
              runbook: docs/runbook.md#slipwaygithubquotalow
      - eval_time: 80m
        alertname: SlipwayGitHubQuotaLow
        exp_alerts: []

  - name: only Slipway's own descriptors count
    interval: 1m
    input_series:
      - series: 'slipway_build_info{service="gateway", replica="1"}'
        values: 1x30
      - series: 'process_open_fds{service="gateway", replica="1"}'
        values: 900x30
      - series: 'process_max_fds{service="gateway", replica="1"}'
        values: 1024x30
      - series: 'process_open_fds{service="other", replica="1"}'
        values: 900x30
      - series: 'process_max_fds{service="other", replica="1"}'
        values: 1024x30
    alert_rule_test:
      - eval_time: 10m
        alertname: SlipwayDescriptorsRunningOut
        exp_alerts:
          - exp_labels: { severity: warning, service: gateway, replica: '1' }
            exp_annotations:
              summary: gateway 1 has used most of its file descriptors.
              runbook: docs/runbook.md#slipwaydescriptorsrunningout

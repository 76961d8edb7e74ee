# A series may arrive through several gateways, so each rule first takes one value for each
# `replica`. Check changes with `promtool test rules alerts.test.yml`.
groups:
  - name: slipway
    rules:
      - alert: SlipwayUnreachable
        expr: absent(slipway_database_up)
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: 'No gateway is being scraped.'
          runbook: docs/runbook.md#slipwayunreachable

      - alert: SlipwayDatabaseDown
        expr: max by (replica) (slipway_database_up) == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: 'Gateway {{ $labels.replica }} cannot reach PostgreSQL.'
          runbook: docs/runbook.md#slipwaydatabasedown

      - alert: SlipwayServiceMissing
        expr: |
          absent(slipway_replica_stale{service="workflow-engine"} == 0)
          and on () max(slipway_database_up) == 1
        for: 2m
        labels: { severity: critical, service: workflow-engine }
        annotations:
          summary: 'No workflow-engine is reporting.'
          runbook: docs/runbook.md#slipwayservicemissing

      - alert: SlipwayServiceMissing
        expr: |
          absent(slipway_replica_stale{service="launcher"} == 0)
          and on () max(slipway_database_up) == 1
        for: 2m
        labels: { severity: critical, service: launcher }
        annotations:
          summary: 'No launcher is reporting.'
          runbook: docs/runbook.md#slipwayservicemissing

      - alert: SlipwayServiceMissing
        expr: |
          absent(slipway_replica_stale{service="error-projector"} == 0)
          and on () max(slipway_database_up) == 1
        for: 2m
        labels: { severity: warning, service: error-projector }
        annotations:
          summary: 'No error-projector is reporting.'
          runbook: docs/runbook.md#slipwayservicemissing

      - alert: SlipwayReplicaStale
        expr: |
          min by (service, replica) (slipway_replica_stale) == 1
          and on () max(slipway_database_up) == 1
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.service }} {{ $labels.replica }} has stopped reporting.'
          runbook: docs/runbook.md#slipwayreplicastale

      - alert: SlipwayQueueBackedUp
        expr: |
          (
            min by (service, replica, queue) (slipway_queue_oldest_age_seconds)
            > min by (service, replica, queue) (slipway_queue_patience_seconds)
            unless on (service, replica) min by (service, replica) (slipway_replica_stale) == 1
          )
          and on () max(slipway_database_up) == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: 'The oldest item of {{ $labels.queue }} ({{ $labels.service }} {{ $labels.replica }}) has waited {{ $value | humanizeDuration }}.'
          runbook: docs/runbook.md#slipwayqueuebackedup

      - alert: SlipwayQueueRefusing
        expr: max by (service, replica, queue) (rate(slipway_queue_refused_total[2m])) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.service }} {{ $labels.replica }} is turning work away from {{ $labels.queue }}.'
          runbook: docs/runbook.md#slipwayqueuerefusing

      - alert: SlipwayLaunchesFailing
        expr: sum by (cause) (max by (replica, cause) (increase(slipway_failures_total[10m]))) >= 10
        labels: { severity: warning }
        annotations:
          summary: 'Launches keep failing with {{ $labels.cause }}.'
          runbook: docs/runbook.md#slipwaylaunchesfailing

      - alert: SlipwayCommitsSlow
        expr: |
          histogram_quantile(0.99, sum by (le) (
            max by (replica, le) (rate(slipway_commit_duration_seconds_bucket[5m]))
          )) > 0.5
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: 'One commit in a hundred takes over half a second.'
          runbook: docs/runbook.md#slipwaycommitsslow

      - alert: SlipwayLeaseRunningOut
        expr: |
          max by (replica) (slipway_lease_remaining_seconds > 0)
          < max by (replica) (slipway_lease_seconds) / 2
        labels: { severity: critical }
        annotations:
          summary: 'Launcher {{ $labels.replica }} cannot renew its lease, and will soon kill its agents.'
          runbook: docs/runbook.md#slipwayleaserunningout

      - alert: SlipwayLauncherLost
        expr: max(increase(slipway_leases_expired_total[10m])) > 0
        labels: { severity: warning }
        annotations:
          summary: 'A launcher fell silent, and its executions were ended.'
          runbook: docs/runbook.md#slipwaylauncherlost

      - alert: SlipwayGitHubQuotaLow
        expr: |
          max by (replica) (slipway_github_quota_remaining)
          < max by (replica) (slipway_github_quota_limit) / 10
          and on (replica) max by (replica) (changes(slipway_github_quota_remaining[1h])) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: 'Under a tenth of the GitHub quota is left.'
          runbook: docs/runbook.md#slipwaygithubquotalow

      - alert: SlipwayDescriptorsRunningOut
        expr: |
          max by (service, replica) (process_open_fds)
          > 0.8 * max by (service, replica) (process_max_fds)
          and on (service, replica) slipway_build_info
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.service }} {{ $labels.replica }} has used most of its file descriptors.'
          runbook: docs/runbook.md#slipwaydescriptorsrunningout

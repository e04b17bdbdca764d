# Each fault begins after the ninth minute.
rule_files: [alerts.yaml]
evaluation_interval: 1m

tests:
  - interval: 1m
    input_series:
      - {series: 'stride_queue_depth{stride_queue="stride.default",stride_task_state="pending"}', values: 100x9 60000x20}
      - {series: 'stride_queue_depth{stride_queue="stride.timers",stride_task_state="scheduled"}', values: 90000x30}
    alert_rule_test:
      - {eval_time: 9m, alertname: StrideBacklog}
      - eval_time: 25m
        alertname: StrideBacklog
        exp_alerts:
          - exp_labels: {severity: warning, stride_queue: stride.default}
            exp_annotations: {summary: "stride.default is past half of the default backlog limit. Add workers."}

  - interval: 1m
    input_series:
      - {series: 'stride_queue_age_seconds{stride_queue="stride.default"}', values: 0x9 60+60x20}
    alert_rule_test:
      - {eval_time: 9m, alertname: StrideQueueStalled}
      - eval_time: 25m
        alertname: StrideQueueStalled
        exp_alerts:
          - exp_labels: {severity: critical, stride_queue: stride.default}
            exp_annotations: {summary: "A task has waited over 5 minutes in stride.default. Run stride doctor."}

  - interval: 1m
    input_series:
      - {series: 'stride_runs_live{stride_status="blocked",instance="a"}', values: 0x9 3x20}
      - {series: 'stride_runs_live{stride_status="blocked",instance="b"}', values: 0x9 3x20}
      - {series: 'stride_runs_live{stride_status="waiting"}', values: 50x30}
    alert_rule_test:
      - {eval_time: 9m, alertname: StrideIncidents}
      - eval_time: 25m
        alertname: StrideIncidents
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "3 runs are blocked. Run stride incidents."}

  - interval: 1m
    input_series:
      - {series: 'stride_breaker_open{stride_breaker="finance"}', values: 0 1 0x7 1x20}
    alert_rule_test:
      - {eval_time: 9m, alertname: StrideBreakerOpen}
      - eval_time: 25m
        alertname: StrideBreakerOpen
        exp_alerts:
          - exp_labels: {severity: warning, stride_breaker: finance}
            exp_annotations: {summary: "Calls to finance are parked. Run stride breakers."}

  - interval: 1m
    input_series:
      - {series: 'stride_approvals_age_seconds', values: 258500+60x30}
    alert_rule_test:
      - {eval_time: 9m, alertname: StrideApprovalOverdue}
      - eval_time: 25m
        alertname: StrideApprovalOverdue
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "An approval has been open for over 3 days."}

  - interval: 1m
    input_series:
      - {series: 'stride_redis_memory_used_bytes{server_address="redis:6379"}', values: 600x9 750x20}
      - {series: 'stride_redis_memory_limit_bytes{server_address="redis:6379"}', values: 1000x30}
    alert_rule_test:
      - {eval_time: 9m, alertname: StrideRedisMemory}
      - eval_time: 25m
        alertname: StrideRedisMemory
        exp_alerts:
          - exp_labels: {severity: critical, server_address: "redis:6379"}
            exp_annotations: {summary: "Redis at redis:6379 is over 70% full. New runs are refused at 80%."}

  - interval: 1m
    input_series:
      - {series: 'stride_approvals_open', values: 1x9}
    alert_rule_test:
      - {eval_time: 9m, alertname: StrideHasNoScheduler}
      - eval_time: 25m
        alertname: StrideHasNoScheduler
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "No scheduler that reaches Redis is being scraped, so the other rules are blind."}

  # A database that hangs fails only now and then. One brief failure is no alert.
  - interval: 1m
    input_series:
      - {series: 'stride_archive_failing', values: 1 0x8 1 0 1 0 1 0 1 0 1 0 1 0 1 0 1 0}
    alert_rule_test:
      - {eval_time: 12m, alertname: StrideArchiveFailing}
      - eval_time: 25m
        alertname: StrideArchiveFailing
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "Finished runs cannot leave Redis, which will fill. Run stride doctor."}

  - interval: 1m
    input_series:
      - {series: 'stride_archive_restore_pending', values: 0x8 1 1x20}
    alert_rule_test:
      - {eval_time: 9m, alertname: StrideRestorePending}
      - eval_time: 25m
        alertname: StrideRestorePending
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "Redis may have been restored, and no run goes on until it is checked against the archive. Run stride doctor."}

  - interval: 1m
    input_series:
      - {series: 'stride_process_halted{instance="a:8481",stride_role="worker"}', values: 0x8 1x20}
      - {series: 'stride_process_halted{instance="b:8481",stride_role="worker"}', values: 0x29}
    alert_rule_test:
      - {eval_time: 9m, alertname: StrideProcessHalted}
      - eval_time: 11m
        alertname: StrideProcessHalted
        exp_alerts:
          - exp_labels: {severity: critical, instance: "a:8481", stride_role: worker}
            exp_annotations: {summary: "The worker at a:8481 takes no work. Its /readyz and its log say why."}

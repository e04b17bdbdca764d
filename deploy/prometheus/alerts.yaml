# Every scheduler reports the same gauges, so the rules take their maximum.
groups:
  - name: stride
    rules:
      - alert: StrideHasNoScheduler
        expr: absent(stride_approvals_open)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No scheduler that reaches Redis is being scraped, so the other rules are blind.

      - alert: StrideBacklog
        expr: max by (stride_queue) (stride_queue_depth{stride_task_state="pending"}) > 50000
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.stride_queue }} is past half of the default backlog limit. Add workers."

      - alert: StrideQueueStalled
        expr: max by (stride_queue) (stride_queue_age_seconds) > 300
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "A task has waited over 5 minutes in {{ $labels.stride_queue }}. Run stride doctor."

      - alert: StrideIncidents
        expr: max(stride_runs_live{stride_status="blocked"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} runs are blocked. Run stride incidents."

      - alert: StrideBreakerOpen
        expr: max by (stride_breaker) (stride_breaker_open) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Calls to {{ $labels.stride_breaker }} are parked. Run stride breakers."

      - alert: StrideApprovalOverdue
        expr: max(stride_approvals_age_seconds) > 3 * 24 * 3600
        labels: {severity: warning}
        annotations:
          summary: An approval has been open for over 3 days.

      - alert: StrideRedisMemory
        expr: max by (server_address) (stride_redis_memory_used_bytes / stride_redis_memory_limit_bytes) > 0.7
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Redis at {{ $labels.server_address }} is over 70% full. New runs are refused at 80%."

      - alert: StrideArchiveFailing
        expr: max(max_over_time(stride_archive_failing[3m])) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Finished runs cannot leave Redis, which will fill. Run stride doctor.

      - alert: StrideRestorePending
        expr: max(stride_archive_restore_pending) == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Redis may have been restored, and no run goes on until it is checked against the archive. Run stride doctor.

      - alert: StrideProcessHalted
        expr: stride_process_halted == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The {{ $labels.stride_role }} at {{ $labels.instance }} takes no work. Its /readyz and its log say why."

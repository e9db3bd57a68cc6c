# Add this file to rule_files in prometheus.yml. docs/on-call.md says what to do about each alert.
# The thresholds suit web requests: raise those on holds and waits where long jobs take locks.
groups:
  - name: distlock
    rules:
      - alert: DistlockHoldLost
        expr: increase(distlock_events_total{type="lost"}[5m]) > 0
        labels:
          severity: critical
        annotations:
          summary: A {{ $labels.backend }} lock on {{ $labels.instance }} ended before its work did.

      - alert: DistlockBackendFailing
        expr: increase(distlock_events_total{type="error"}[2m]) > 0
        for: 3m
        labels:
          severity: critical
        annotations:
          summary: The {{ $labels.backend }} backend keeps failing for {{ $labels.instance }}.

      - alert: DistlockWaitStuck
        expr: distlock_oldest_wait_seconds > 30
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: Callers on {{ $labels.instance }} wait over 30 s for a {{ $labels.backend }} lock.

      - alert: DistlockHoldLong
        expr: distlock_oldest_hold_seconds > 3600
        labels:
          severity: warning
        annotations:
          summary: A {{ $labels.backend }} lock on {{ $labels.instance }} has been held for over an hour.

      - alert: DistlockCallersTurnedAway
        expr: |
          sum without (type) (rate(distlock_events_total{type=~"timeout|shed"}[5m]))
            / sum without (type) (rate(distlock_events_total{type=~"acquired|timeout|shed"}[5m])) > 0.05
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Over 5% of the waits for {{ $labels.backend }} locks on {{ $labels.instance }} fail.

      - alert: DistlockActivityTableFull
        expr: increase(distlock_unlisted_total[10m]) > 0
        labels:
          severity: warning
        annotations:
          summary: Some locks on {{ $labels.instance }} are missing from distlock top and from maxWaiters.
